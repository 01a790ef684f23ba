# The compiler that nvcc runs on the host's part of .cu files, since CUDA 13 refuses GCC 16.
name: kernelgate-cuda-host
channels:
  - conda-forge
dependencies:
  - gxx=15.3.0
