import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hedgerow
from hedgerow.sklearn import Classifier, Regressor


@pytest.fixture
def examples(visits):
    return visits.drop(columns="click"), np.where(visits.click, "yes", "no")


def test_cross_validates_alike_in_other_processes(examples):
    classifier = Classifier(epochs=5, batch_size=32)
    scores = cross_val_score(classifier, *examples, cv=3, scoring="roc_auc")
    assert scores.mean() > 0.8
    assert_array_equal(
        cross_val_score(classifier, *examples, cv=3, scoring="roc_auc", n_jobs=2), scores
    )


def test_searches_overrides_in_a_pipeline_on_floats():
    X, y = make_classification(400, 6, random_state=0)
    rates = [{"train.optimizer.learning_rate": rate} for rate in (1e-9, 0.05)]
    pipeline = make_pipeline(MinMaxScaler(), Classifier("lr", epochs=5, batch_size=16))
    search = GridSearchCV(pipeline, {"classifier__overrides": rates}, cv=2).fit(X, y)
    assert search.best_params_ == {"classifier__overrides": rates[1]}
    assert search.best_score_ > 0.8


def test_is_the_model_with_the_same_settings(examples, visits):
    X, y = examples
    model = hedgerow.Model("fm", cross="user*town", seed=4)
    model.train(visits, batch_size=16, epochs=2, shuffle_buffer=900)
    classifier = Classifier("fm", column_settings={"cross": "user*town"}, seed=4)
    classifier.fit(X, y)
    expected = model.predict(visits)
    for same in [X, X[X.columns[::-1]]]:
        assert_array_equal(classifier.predict_proba(same)[:, 1], expected)
    assert_array_equal(classifier.predict(X), np.where(expected > 0.5, "yes", "no"))
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(classifier.predict_proba(X.to_numpy())[:, 1], expected)


def test_clones_and_pickles(examples):
    X, y = examples
    fitted = Classifier(hedgerow.Program.load("lr"), dense=["price"]).fit(X, y)
    expected = fitted.predict_proba(X)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), expected)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)
    assert_array_equal(clone(fitted).fit(X, y).predict_proba(X), expected)
    assert_array_equal(fitted.fit(X, y).predict_proba(X), expected)


def test_weights_count_and_features_may_have_any_name(examples):
    X, y = examples
    X = X.set_axis(["weight", "label", "y"], axis=1)
    classifier = Classifier("lr", epochs=3, batch_size=32)
    plain = classifier.fit(X, y).predict_proba(X)[:, 1].mean()
    weighted = classifier.fit(X, y, np.where(y == "yes", 5, 1)).predict_proba(X)[:, 1].mean()
    assert weighted > plain + 0.1


def test_refuses_targets_that_do_not_suit(examples):
    X, y = examples
    with pytest.raises(ValueError, match="two classes"):
        Classifier().fit(X, np.zeros(len(y)))
    with pytest.raises(ValueError, match="continuous"):
        Classifier().fit(X, np.linspace(0, 1, len(y)))
    with pytest.raises(ValueError, match=r"'yes'.*not among"):
        Classifier().partial_fit(X, y, classes=["no", "maybe"])


@parametrize_with_checks(
    [Classifier(), Regressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows make more steps"
    },
)
@pytest.mark.filterwarnings("ignore::hedgerow.DataWarning")
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_learns_several_classes_that_come_in_order():
    X, codes = load_iris(return_X_y=True)
    y = np.array(["setosa", "versicolor", "virginica"])[codes]
    softmax = (
        hedgerow.ProgramBuilder("softmax")
        .data(label="label", dense="x")
        .op("fc", "x", "logits", size=3)
        .op("softmax", "logits", "prediction")
        .op("softmax_cross_entropy", ["logits", "label"], "loss")
        .train("loss", optimizer={"type": "adam", "learning_rate": 0.05})
        .predict("prediction")
        .build()
    )
    for program, models in [("deepfm", 3), (softmax, 1)]:
        classifier = Classifier(program).fit(X, y)
        assert len(classifier.models_) == models
        assert classifier.score(X, y) > 0.9


def test_the_default_is_the_commands_auto(examples, visits):
    X, y = examples
    model = hedgerow.Model("auto")
    model.train(visits)
    classifier = Classifier().fit(X, y)
    assert_array_equal(classifier.predict_proba(X)[:, 1], model.predict(visits))
    importance = classifier.model_.explain(X, y == "yes")["importance"]
    assert set(importance) == set(X.columns)


def test_regresses_at_any_scale():
    X, y = load_diabetes(return_X_y=True)
    scores = cross_val_score(Regressor(), X, y, cv=3)
    assert scores.mean() > 0.4
    np.testing.assert_allclose(cross_val_score(Regressor(), X, 1e9 + y * 1e4, cv=3), scores, 1e-3)


def test_partial_fits_add_up_to_one_fit(examples):
    X, y = examples
    settings = {"dense": "price", "batch_size": 50, "shuffle_buffer": 0}
    pieces = Classifier(**settings)
    for start in range(0, 900, 300):
        pieces.partial_fit(X[start : start + 300], y[start : start + 300], classes=["no", "yes"])
    whole = Classifier("fm", epochs=1, **settings).fit(X, y)
    assert_array_equal(pieces.predict_proba(X), whole.predict_proba(X))


def test_partial_fit_may_start_with_one_row(examples):
    X, y = examples
    classifier = Classifier(dense="price").partial_fit(X[:1], y[:1], classes=["no", "yes"])
    assert classifier.partial_fit(X[1:], y[1:], sample_weight=np.ones(899)).score(X, y) > 0.7


def test_stops_early(examples):
    (result,) = Classifier("fm", patience=2).fit(*examples).results_
    assert result.epochs == result.best_epoch + 2
    assert result.evaluation.examples == pytest.approx(90, abs=2)
