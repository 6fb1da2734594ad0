SYSTEM = "amdgpu"


def test(task, prove):
    prove(task)
