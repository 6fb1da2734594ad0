SYSTEM = "pto"


def test(task, prove):
    prove(task)
