// Numbers as ascii files hold them, whatever the process's locale.
#pragma once

#include "files/device.h"

namespace lt {

constexpr int kLongestNumber = 32;

// Prints an element with enough digits to read it back exactly, and returns the end of the text.
char* print_number(char* text, int type, const void* element);

// Skips white space and reads one element, as scanf does. Returns whether there was one.
bool scan_number(Device& device, int type, void* element);

}  // namespace lt
