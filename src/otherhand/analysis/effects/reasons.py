"""Why an effect is not estimable or is limited, and what would help."""

ONE_JUDGE = (
    "With one judge, a preference cannot be separated from the texts' quality. "
    "Have the same texts judged by models of two other families."
)
ONE_FAMILY = (
    "All the judges are of one family, so a preference that they share cannot be separated from the texts' quality. "
    "Add judges of two other families."
)
NO_OWN_TEXTS = "No judge read a text by its own family. If some did, declare the families with --family MODEL=FAMILY."
CONFOUNDED = (
    "This effect is confounded with the judges' leniency, the texts' quality or another family's effect. Have every "
    "judge read texts by other families too, and add a judge whose family wrote none of the texts."
)
ONE_ORDER = (
    "Each pair was judged in one order only, so a preference for a writer cannot be separated from position bias. "
    "Have the pairs judged in both orders."
)
CONSTANT = "The judge gave every text the same score. Check its replies, or use a finer scale."
TIEBREAKER = "The judge read only disputed texts, which are not a random sample. Have it read the others too."
UNANCHORED = (
    "The judge read too few texts by other families, or gave them all one score, so its use of the scale is unknown. "
    "Have it read more of them."
)
TWO_FAMILIES = (
    "With judges of only two families, the data cannot show which reacts more strongly to quality, so each adjusted "
    "interval covers every possibility. A judge of a third family would narrow it."
)
BLIND = (
    "The judge cannot tell an item's texts apart: it scores all writers alike, and does not agree with the other "
    "judges about which texts are better. Use an abler judge, or a rubric that it can apply."
)
NO_YARDSTICK = (
    "The other families' judges cannot tell an item's texts apart, so their scores do not measure quality. "
    "Add abler judges from two other families, or label some texts."
)
UNLABELLED = "None of these texts has a value for truth. Label some of them."
FEW_LABELS = (
    "Too few texts have a truth value or a person's rating, so the effects are measured against the other judges. "
    "Label the texts of every family on at least 20 items."
)
NOT_CONVERGED = "The model's fit did not converge. More items, or a judge of another family, would help."


def few_items(items: int, needed: int) -> str:
    return f"The comparison rests on {items} item{'' if items == 1 else 's'}, and needs at least {needed}."


def unknown_lineage(names: list[str]) -> str:
    return (
        f"Left out of the own-family effects, because the family is unknown: {', '.join(names)}. "
        "Declare each with --family MODEL=FAMILY."
    )


def unused(judges: list[str], where: str) -> str:
    return (
        f"The adjusted effects{where} leave out the own-family scores of {', '.join(judges)}. "
        "There are too few texts by other families, or scores by other judges, to compare them with."
    )


def different_scales(wide: str, narrow: str) -> str:
    return (
        f"{wide} and {narrow} seem to use different scales. Each adjusted effect is in its own judge's points, but "
        "pooled effects, additive effects and mean scores mix the scales. Put the scores on one scale."
    )
