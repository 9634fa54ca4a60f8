"""Invented texts on which a lower precision is set up, others on which it is checked, and the check itself."""

import numpy as np
from numpy.typing import NDArray

from aboveboard.models.encoder.tokens import Tokens, Window

MOST_ERROR = 0.025
"""The most `error` at which a lower precision is chosen unasked."""

CALIBRATION = [
    "Yes.",
    "Has my loan been approved yet?",
    "why did u charge me twice for the same coffee",
    "The regulator fined the broker $3.2m on 4 May 2019 for failing to report suspicious transfers.",
    "12.4(b) A firm must keep records of each assessment for six years, unless paragraph (c)(ii) applies.",
    "NORTHERN TIMBER & PULP CO., LTD",
    "Shares slid 7% after the carmaker cut its forecast; analysts had expected a rise.",
    "I called on XX/XX/XXXX and they said the account ending 0042 was closed!!! Nobody will tell me why.",
    "She walked the dog along the river, and by the time they came home it had begun to snow.",
    "Bill of lading no. 77-1930/A: 40 pallets, gross 18,250 kg, CIF Rotterdam",
    "Police arrested two former directors, who deny bribery, fraud and money laundering.",
    "Die Bank hat den Kreditantrag abgelehnt. La société a déposé son bilan.",
    "Компания понесла убытки. 公司宣布破产。 Lợi nhuận tăng mạnh.",
    "We are a family bakery and need a second oven to keep up with wedding orders.",
]
CHECK = [
    "No thanks",
    "How do I replace a card that the cash machine kept?",
    "my transfer still hasnt arrived",
    "The borrower shall not permit its ratio of net debt to EBITDA to exceed 3.50:1.00 at any quarter's end.",
    "A court convicted the importer of evading sanctions and ordered it to forfeit €14 million.",
    "Harbour Light Shipping S.A.",
    "Profit doubled as the airline added routes and fuel grew cheaper.",
    "Water came through the kitchen ceiling overnight and ruined the floor.",
    "This debt is not mine, and I have disputed it with the credit bureau three times.",
    "Applicants who are declined must be told the principal reasons within 30 days.",
    "The home side won 2-1 with a goal in the last minute.",
    "El cliente pagó la factura con retraso.",
    "Workers at the mine say that waste was dumped in the lake for years.",
    "Passport expired 03/2021; proof of address not provided.",
]


def probe_windows(texts: list[str], tokens: Tokens) -> list[Window]:
    """Each text, and all of them together as a long one."""
    return [window for text in tokens.windows([*texts, " ".join(texts)]) for window in text]


def error(found: NDArray[np.float32], exact: NDArray[np.float32]) -> float:
    """The squared error of embeddings, as a share of the variance between them.

    A cosine would flatter the models that put every text close to every other.
    """
    return float(np.square(found - exact).mean(axis=0).sum() / max(float(exact.var(axis=0).sum()), 1e-12))
