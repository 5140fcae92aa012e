"""Where each kernel meets its reference. The tests, the exporter and the hunt all take their cases here."""
