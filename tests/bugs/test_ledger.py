"""Every script of repro/, and of the folders given with --known."""


def test_script(ledger_entry, check_script):
    check_script(ledger_entry)
