SYSTEM = "riscv-fli"


def test(task, prove):
    prove(task)
