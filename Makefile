PYTHON ?= python3
BIN := .venv/bin
PYTORCH := torch==2.13.0
NATIVE := $(shell find native -type f)
SANITIZED := ops torch kernels nn optim files image threads embedding python cuda/test_backend.py \
	cuda/test_mode.py packages/test_tds.lua packages/test_stn.lua rocks/test_functions.lua
BUILD_REQUIRES := import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"])

# A folder of wheels, for a machine with no network.
ifdef WHEELS
export PIP_NO_INDEX := 1
export PIP_FIND_LINKS := $(WHEELS)
endif

.PHONY: setup demo test test-gpu sanitize bench bench-gpu cuda-pytorch clean

setup: .venv/installed

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip cmake ninja $$($(BIN)/python -c '$(BUILD_REQUIRES)')
	touch $@

# An editable install: only changes to native/ need another build, and that one is incremental.
.venv/installed: .venv/tools $(NATIVE)
	$(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=build/native -e '.[test]'
	touch $@

demo: setup
	$(BIN)/th examples/train_convnet.lua

# Nearly half of the tests compare with PyTorch. Its usual build brings gigabytes of CUDA, so the CPU
# build is tried first: where pip looks, and then where uv knows it to be.
.venv/pytorch: | .venv/tools
	$(BIN)/pip install --quiet '$(PYTORCH)+cpu' 2> /dev/null \
		|| { $(BIN)/pip install --quiet uv \
			&& $(BIN)/uv pip install --quiet --python $(BIN)/python --torch-backend cpu '$(PYTORCH)'; } \
		|| $(BIN)/pip install --quiet '$(PYTORCH)'
	touch $@

test: setup .venv/pytorch
	CUDA_VISIBLE_DEVICES= $(BIN)/python -m pytest -q -n auto --dist loadfile

# The tests that reach the kernels, on one SIMD level built with AddressSanitizer and UBSan.
sanitize: setup .venv/pytorch
	$(BIN)/cmake -S native -B build/sanitize -G Ninja -DCMAKE_MAKE_PROGRAM=$(CURDIR)/$(BIN)/ninja \
		-DCMAKE_BUILD_TYPE=Release -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python \
		-DLT_SANITIZE=ON -DLT_WERROR=ON -DLT_LEVELS=$$(grep -qw avx2 /proc/cpuinfo && echo 1 || echo 0)
	$(BIN)/cmake --build build/sanitize --parallel $$(nproc)
	LUATORCH_LIBRARY=$(CURDIR)/build/sanitize/libluatorch.so \
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	$(BIN)/python -m pytest -q -n auto --dist loadfile --capture=sys $(addprefix tests/,$(SANITIZED))

bench: setup .venv/pytorch
	$(BIN)/python benchmarks/run.py $(if $(TORCH7),--torch7 $(TORCH7)) $(if $(RELEASED),--released $(RELEASED))

cuda-pytorch: | .venv/tools
	$(BIN)/python -c 'import torch; assert torch.version.cuda' 2> /dev/null \
		|| { $(BIN)/pip uninstall --quiet --yes torch && $(BIN)/pip install --quiet '$(PYTORCH)'; }
	touch .venv/pytorch

test-gpu: setup cuda-pytorch
	$(BIN)/th --cuda=gpu -e "require 'cutorch' print(cutorch.getDeviceProperties().name)"
	LUATORCH_CUDA=gpu $(BIN)/python -m pytest -q -n 4 --dist loadfile tests/cuda

bench-gpu: setup cuda-pytorch
	$(BIN)/python benchmarks/gpu.py

clean:
	rm -rf .venv build
