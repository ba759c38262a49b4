"""Times the sync engine beside its peers, and checks the rows that each of them wrote."""
