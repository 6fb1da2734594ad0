"""The record of a `prove` run as a caller gets it: one that prints as the terminal shows it."""

from tileproof.proof_run import ProofRun


class Report(ProofRun):
    def __str__(self) -> str:
        from tileproof.reports import proofs, terminal  # slow to import, and seldom needed

        return terminal.described(proofs.document(self))
