"""How many labelled dosages and frequencies get a structured value.

python benchmarks/value_coverage.py [--misses] LABELLED...

A rule that knows nothing of the parser says which phrases are definite: those with a number or a word of a schedule,
and no vague word. It errs towards calling a phrase definite.
"""

import argparse
import re
from collections import Counter

from clinical_ie.corpora.paths import read_records
from clinical_ie.normalize.values import add_values

DEFINITE = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty|sixty"
    r"|seventy|eighty|ninety|hundred|thousand|half|once|twice|every|each|per|daily|nightly|weekly|monthly|hourly"
    r"|everyday|yearly|an? (?:day|week|month|year|gram|milligram|tablet|pill|puff|liter|litre|cc)|mornings?"
    r"|evenings?|nights?|afternoons?|bedtime|meals|mane|nocte|stat|[qbto]\.?i?\.?d\.?s?|q\w{1,2}|h\.?s)\b",
    re.IGNORECASE,
)
VAGUE = re.compile(
    r"\b(?:few|couple|several|multiple|many|some\w*|most\w*|almost|nearly|usually|often|a?while|now and|so often|or so"
    r"|(?:every|each) (?:single )?time|when\w*|blue moon)\b",
    re.IGNORECASE,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--misses", action="store_true", help="print the definite phrases that get no value")
    arguments = parser.parse_args()
    counts: dict[str, Counter] = {}
    for record in (record for path in arguments.paths for _, record in read_records(path)):
        for entity in add_values(record).get("entities", ()):
            for prop in (prop for prop in entity.get("properties", ()) if prop["type"] in ("dosage", "frequency")):
                is_definite = bool(DEFINITE.search(prop["text"]) and not VAGUE.search(prop["text"]))
                for name in (f"{entity['type']} {prop['type']}", "total"):
                    count = counts.setdefault(name, Counter())
                    count.update(phrases=1, definite=int(is_definite), valued=int(is_definite and "value" in prop))
                if arguments.misses and is_definite and "value" not in prop:
                    print(f"no value: {prop['text']}")
    for name, count in sorted(counts.items()):
        print(f"{name}: {dict(count)}, {count['valued'] / max(count['definite'], 1):.1%}")


if __name__ == "__main__":
    main()
