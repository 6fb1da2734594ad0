SYSTEM = "machine"


def test(task, prove):
    prove(task)
