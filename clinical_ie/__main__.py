"""`clinical-ie`: the `allennlp` command with this plugin loaded."""

import gc
import logging
import os
import sys

from allennlp import commands
from allennlp.common.util import install_sigterm_handler


def main() -> None:
    level = os.environ.get("ALLENNLP_LOG_LEVEL", "INFO").upper()
    logging.basicConfig(format="%(asctime)s - %(levelname)s - %(name)s - %(message)s", level=level)
    logging.getLogger("filelock").setLevel(logging.WARNING)
    install_sigterm_handler()
    gc.freeze()  # Otherwise every full collection walks all that torch and transformers made on import.
    if sys.argv[1:2] == ["train"]:
        sys.argv += ["--include-package", "clinical_ie"]  # Distributed workers import only what is named.
    commands.main(prog="clinical-ie")


if __name__ == "__main__":
    main()
