"""The works that the Methods text may cite, by the words that cite them."""

_WORKS = {
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful "
        "approach to multiple testing. J R Stat Soc B 57:289–300."
    ),
    "Berrett et al. 2020": (
        "Berrett TB, Wang Y, Barber RF, Samworth RJ (2020). The conditional permutation test for "
        "independence while controlling for confounders. J R Stat Soc B 82:175–197."
    ),
    "Hand and Till 2001": (
        "Hand DJ, Till RJ (2001). A simple generalisation of the area under the ROC curve for multiple "
        "class classification problems. Mach Learn 45:171–186."
    ),
    "Janes and Pepe 2008": (
        "Janes H, Pepe MS (2008). Adjusting for covariates in studies of diagnostic, screening, or "
        "prognostic markers: an old concept in a new setting. Am J Epidemiol 168:89–97."
    ),
    "Li, Morgan and Zaslavsky 2018": (
        "Li F, Morgan KL, Zaslavsky AM (2018). Balancing covariates via propensity score weighting. "
        "J Am Stat Assoc 113:390–400."
    ),
    "Tsamardinos et al. 2018": (
        "Tsamardinos I, Greasidou E, Borboudakis G (2018). Bootstrapping the out-of-sample predictions "
        "for efficient and accurate cross-validation. Mach Learn 107:1895–1922."
    ),
}


def cited_in(text: str) -> list[str]:
    return [work for citation, work in _WORKS.items() if citation in text]
