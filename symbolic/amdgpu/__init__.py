"""The register-bank rules of LLVM's AMDGPU back end, as terms."""
