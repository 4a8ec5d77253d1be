"""Running each test once: one run of a test runner stands for all the guards whose tests it passed."""
