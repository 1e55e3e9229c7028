"""Random changes to training records that leave their labels true."""
