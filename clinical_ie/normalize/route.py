"""How a medication is given. A form that fits several routes, such as `injection` or `cream`, gets no value."""

import re
from typing import Optional

from clinical_ie.normalize.wordings import Wordings

# A name, and its code in SNOMED CT.
ROUTES = Wordings(
    {
        "oral 26643006": "po|per os|oral(?:ly|e)?|by mouth|swallowed|buvable|par la bouche",
        "intravenous 47625008": "(?:iv|intravenous(?:ly)?|intra ?veineu(?:x|se)|veineuse)"
        "(?: (?:push|bolus|infusion|drip|lente|flash|directe))?|ivp|ivpb|ivse|ivl|ivd|picc",
        "intramuscular 78421000": "im|intra ?muscular(?:ly)?|intra ?musculaire|into the muscles?",
        "subcutaneous 34206005": "sc|sq|s / c|sub ?(?:q|cut)|subcutaneous(?:ly)?|under the skin|sous cutanee?",
        "intradermal 372464004": "intradermal(?:ly)?|intradermique",
        "topical 6064005": "top|topical(?:ly)?|topique|cutanee?|local application|application locale"
        "|(?:on|to|on to) (?:the |your )?skin",
        "transdermal 45890007": "transdermal(?:ly)?|transdermique",
        "sublingual 37839007": "sl|s / l|sub ?lingual(?:ly|e)?|under (?:the|your|my) tongue|sous la langue",
        "buccal 54471007": "buccal(?:ly)?",
        "rectal 37161004": "pr|rectal(?:ly|e)?|per rectum",
        "vaginal 16857009": "pv|(?:intra)?vaginal(?:ly|e)?|into the vagina",
        "nasal 46713006": "(?:intra)?nasal(?:ly|e)?|nasal spray|(?:in |up )?(?:(?:the|your|his|her|my) )?nose"
        "|(?:in )?(?:each|per|1|both) nostrils?|dans chaque narine",
        "inhaled 447694001": "inhale[dre]?|inhalers|inhalations?|nebs?|nebuli[sz](?:ed|er|ations?)",
        "ophthalmic 54485002": "ophthalmic|ophtalmique|oculaire|collyre|(?:in )?(?:each|both|left|right) eyes?"
        "|(?:dans )?(?:chaque|l) (?:œ|oe)il|(?:œ|oe)il (?:droit|gauche)|2 yeux",
        "otic 10547007": "otic|auriculaires?|(?:in )?(?:each|both|left|right) ears?",
        "epidural 404820008": "epidural(?:ly|e)?|peridurale?",
        "intrathecal 72607000": "intrathecal(?:ly|e)?",
        "intra-articular 12130007": "intra ?articula(?:r|ire)|into the joint",
        "intraperitoneal 38239002": "intra ?peritoneal(?:ly|e)?",
        "intraosseous 417255000": "io|intra ?osseous|intra ?osseuse",
        "intravitreal 418401004": "intravitreal(?:ly)?|intravitreenne",
        "nasogastric 127492001": "(?:ng|nasogastric)(?: tube)?",
        "gastrostomy 127490009": "(?:peg|gastrostomy)(?: tube)?",
    }
)
_LEAD = re.compile(r"^(?:(?:par )?voie|via|en|by(?! mouth)) ")


def parse_route(words: str) -> Optional[dict]:
    route = ROUTES.get(_LEAD.sub("", words))
    return dict(zip(("route", "code"), route.split())) if route else None
