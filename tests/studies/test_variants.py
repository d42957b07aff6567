import pytest
from sklearn.svm import SVC

from fastsets import SetFusion, VolterraSRC
from fastsets.errors import InputError
from fastsets.studies import Method, load_study, study_names
from fastsets.studies.methods import resolve_method


class Mine(VolterraSRC):
    pass


@pytest.mark.parametrize(
    ("estimator", "variant", "shown"),
    [
        (VolterraSRC(), "fastsets", "A (fastsets)"),
        (VolterraSRC.as_published().set_params(n_jobs=2), "paper", "A"),
        (VolterraSRC.as_published().set_params(order=2), "fastsets", "A (fastsets)"),
        (SetFusion(), "fastsets", "A (fastsets)"),
        (Mine(), "user", "A"),
        (SVC(), "user", "A"),
    ],
)
def test_an_estimator_shows_whose_it_is(estimator, variant, shown):
    method = Method("A", estimator)
    assert (method.variant, method.shown) == (variant, shown)


def test_a_changed_parameter_ends_the_papers_credit():
    assert resolve_method("Volterra-SRC (paper)", "images").variant == "paper"
    assert resolve_method("Volterra-SRC (paper)(order=2)", "images").variant == "fastsets"


def test_an_unknown_variant_is_refused():
    with pytest.raises(InputError, match="variant must be"):
        Method("A", SVC(), variant="ours")


@pytest.mark.parametrize("name", study_names())
def test_a_paper_has_no_unattributed_or_ambiguous_row(name):
    methods = load_study(name).methods
    assert "user" not in {method.variant for method in methods}
    assert len({method.shown for method in methods}) == len(methods)
