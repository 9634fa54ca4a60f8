"""Legal forms, which say what kind of body a name belongs to and nothing about which."""

# As `words_of` spells them. Translations share a family, since lists translate forms freely. "" fits any family.
_FAMILIES = {
    "limited": """
        llc, ltd, limited, limited liability company, limited liability, company limited, private limited, pte, pty,
        pvt, gmbh, gesellschaft mit beschrankter haftung, sarl, srl, sprl, sro, bv, ltda, limitada, lda, sl, kft, doo,
        eood, ood, sp z oo, sp zoo, spolka z ograniczona odpowiedzialnoscia, s de rl, sdn bhd, limited sirketi, ltd sti,
        ooo, tov, too, taa, uab, sia, aps, wll, you xian gong si, societe a responsabilite limitee,
        obshchestvo s ogranichennoy otvetstvennostyu, obshchestvo s ogranichennoi otvetstvennostyu,
        tovaristvo z obmezhenoyu vidpovidalnistyu, tovarystvo z obmezhenoiu vidpovidalnistiu""",
    "shares": """
        inc, incorporated, plc, public limited company, ag, aktiengesellschaft, sa, societe anonyme, sociedad anonima,
        spa, nv, asa, oyj, ead, sal, bhd, berhad, tbk, spolka akcyjna, anonim sirketi, jsc, ojsc, cjsc, pjsc, ao, oao,
        zao, pao, pat, prat, vat, joint stock company, open joint stock company, closed joint stock company,
        public joint stock company, private joint stock company, aktsionernoe obshchestvo,
        otkrytoe aktsionernoe obshchestvo, zakrytoe aktsionernoe obshchestvo, publichnoe aktsionernoe obshchestvo,
        aktsionerne tovaristvo, aktsionerne tovarystvo, publichne aktsionerne tovaristvo,
        vidkrite aktsionerne tovaristvo, privatne aktsionerne tovaristvo""",
    "partnership": "lp, llp, limited partnership, limited liability partnership, kg, gmbh co kg, ohg, scs, snc",
    "": """
        co, company, corp, corporation, cia, cie, de cv, fze, fzc, fzco, dmcc, fsue, fgup, gup,
        state unitary enterprise, federal state unitary enterprise,
        federalnoe gosudarstvennoe unitarnoe predpriyatie""",
}
_FAMILY_OF = {tuple(form.split()): family for family, forms in _FAMILIES.items() for form in forms.split(",")}
_LONGEST_FROM = {form[0]: len(form) for form in sorted(_FAMILY_OF, key=len)}


def split_legal_forms(words: list[str]) -> tuple[list[str], frozenset[str]]:
    """The words that are left without their legal forms, and the families of those forms."""
    if _LONGEST_FROM.keys().isdisjoint(words):
        return words, frozenset()
    rest, families, at = [], set(), 0
    while at < len(words):
        for length in range(_LONGEST_FROM.get(words[at], 0), 0, -1):
            if (form := tuple(words[at : at + length])) in _FAMILY_OF:
                families.add(_FAMILY_OF[form])
                at += length
                break
        else:
            rest.append(words[at])
            at += 1
    return rest, frozenset(families - {""})
