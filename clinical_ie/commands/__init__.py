"""AllenNLP subcommands, also run as `clinical-ie`."""
