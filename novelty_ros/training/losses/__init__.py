"""What is added to the cross-entropy, one term a file."""

from collections.abc import Sequence

from novelty_ros.training.losses.adversarial import Adversarial
from novelty_ros.training.losses.gaussianity import Gaussianity
from novelty_ros.training.losses.sentry import Sentry
from novelty_ros.training.losses.smoothness import Smoothness
from novelty_ros.training.losses.term import Term
from novelty_ros.training.pictures import Pictures
from novelty_ros.training.recipe import Recipe
from novelty_ros.training.specimens import Specimen
from novelty_ros.training.student import Student


def terms_of(
    recipe: Recipe, student: Student, labelled: Sequence[Specimen], unlabelled: Sequence[Specimen]
) -> list[Term]:
    ours, others = (
        Pictures(some, student.network.input_size, student.device)
        for some in (labelled, unlabelled)
    )
    terms: list[Term] = [Gaussianity(recipe.gaussianity, student.stages.width)]
    if recipe.sentry:
        terms.append(Sentry(recipe.sentry, others, student.classifier.out_features))
    if recipe.vat:
        terms.append(Smoothness(recipe.vat, others))
    if recipe.adversarial:
        terms.append(Adversarial(recipe.adversarial, ours))
    return terms
