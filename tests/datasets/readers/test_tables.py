import csv
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from fastsets.datasets import read_dataset
from fastsets.datasets.readers.tables import cells

CLEAN = "label,a,b\ncat,0.5,-1234.5\nMüller,2,1.125\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        path = tmp_path / "table.CSV"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_dataset(path, **options)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234", "1\N{NO-BREAK SPACE}234").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n,,,\n\n"),
        "Pets, by class\nExported,2024\n\n" + CLEAN,
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace("label,a,b", " LABEL ,A,B"),
        CLEAN.replace("Mü", "label,a,b\nMu\u0308"),
        'label,a,b\n"cat","0,5","-1234,5"\nMüller,2,"1,125"',
        ",id,a,b,Class\n0,17,5e-1,-1234.5,cat\n1,18,2,1.125,Müller",
    ],
)
def test_tables_as_people_save_them(read, text):
    data = read(text)
    assert data.X.tolist() == [[0.5, -1234.5], [2, 1.125]]
    assert data.y.tolist() == ["cat", "Müller"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(arrays(float, (3, 2), elements=st.floats(-1e9, 1e9)), st.sampled_from([",.", ";,", "\t,"]))
def test_what_pandas_writes_comes_back(read, values, marks):
    values[0, 0] = 0.5
    frame = pd.DataFrame(values, columns=["u", "v"]).assign(label=[3.0, -1.0, 10.0])
    data = read(frame.to_csv(sep=marks[0], decimal=marks[1]))
    np.testing.assert_array_equal(data.X, values)
    assert data.y.tolist() == [3, -1, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("label,a\n", "no rows under the header"),
        ("1,2,3\n4,5,6", "no header.*--labels"),
        ("label,class,a\nx,y,1", "label, class; choose with --labels"),
        ("label,a,A\nx,1,2", "'a' 2 times"),
        ("label;a\nx;1.234\ny;2", "line 2.* 1.234 .*--decimal"),
        ("label;a\nx;0,5\ny;1.234", "line 3.* 1.234 .*--decimal"),
        ("label;a\nx;0,5\ny;1.5", "line 3.*the decimal mark is ','"),
        ("label,a,b\nx,0,5,1,5", "Line 2.* 5 cells"),
        ("label,a,b\nx,1", "Line 2.* 2 cells"),
        ("label,,b\nx,1,2", "without a header"),
        ("label,a\nx,", "line 2, the column 'a' is empty"),
        ("label,a\nx,1\n,2", "line 3, the column 'label' is empty"),
        ("label,a\nx,NaN", "'NaN', not a finite number"),
        ("label,a\nx,1_0", "'1_0'.*--ignore"),
        ("label,a\nx,1\ny,2\nTotal,3", "Line 4.*summary"),
        ("label,a\ncat,1\nCat,2", "'cat' and 'Cat'"),
        ('a,label\n1,"cat\n2,dog\n', "not a valid table"),
        ("x,1,2\nlabel,a,b\ny,3,4", "Line 1 holds data above"),
        ("label,set,a\nx,s1,1\ny,s1,2", "set s1 has several labels"),
        ("nr,label,a\n" + "".join(f"{i},x,0\n" for i in range(9)), "'nr' counts the rows"),
        ("path,label,age\n1.png,x,30", "--samples path.*--names path"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_nothing_is_misread_in_silence(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_options_settle_what_is_unclear(read):
    assert read("label;a\nx;1.234", decimal=",").X.tolist() == [[1234]]
    assert read("label;a\nx;1.234", decimal=".").X.tolist() == [[1.234]]
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").y[1] == "Müller"
    data = read("path,Art,a,note\n1.png,007,3,odd", labels="art", names="path", ignore=["no*"])
    assert (data.X.tolist(), data.y[0], data.sample_names[0]) == ([[3]], "007", "1.png")


@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
@pytest.mark.parametrize(
    "name", ["a.b", '"a,b;c"', ' "a,b;c"', '"say ""a"""', "#1", "\N{EM SPACE}a"]
)
def test_text_and_numbers_survive_beside_each_other(read, marks, name):
    delimiter, mark = marks
    header = delimiter.join(["0", "name", "label", "1"])
    rows = [delimiter.join([f"0{mark}1", name, "x.y", f"-{n}e-3"]) for n in (1, 2)]
    data = read("\n".join([header, rows[0], header.replace("0", " 0"), rows[1]]))
    expected = next(csv.reader([name], skipinitialspace=True))[0].strip()
    assert data.X.tolist() == [[0.1, -0.001], [0.1, -0.002]]
    assert (data.sample_names.tolist(), data.y.tolist()) == ([expected] * 2, ["x.y"] * 2)


CELL = st.sampled_from(["1", "-2.5", "0,5", "1.234", "1,234", '"7"', " 3 ", "1e3"])
ODD_CELL = st.text('1.,;"_ \t\r\n#ax', max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(CELL, min_size=6, max_size=6), ODD_CELL, st.integers(0, 5), st.sampled_from(",;\t"))
def test_both_parsers_give_the_same_result(read, monkeypatch, values, odd, place, delimiter):
    values[place] = odd
    text = "\n".join(map(delimiter.join, [["a", "label", "b"], values[:3], values[3:]]))

    def outcome():
        try:
            data = read(text)
        except ValueError as error:
            return str(error)
        return data.X.tolist(), data.y.tolist()

    quick = outcome()
    with monkeypatch.context() as patch:
        patch.setattr(cells, "_read_plain", Mock(side_effect=ValueError))
        assert outcome() == quick


def test_plain_tables_are_not_read_cell_by_cell(read, monkeypatch):
    monkeypatch.delattr(cells, "_read_each")
    for text in CLEAN, SEMICOLONS.replace(".", ","), CLEAN.replace("\n", ",\r\n,,,\r\n"):
        assert read(text).X.tolist() == [[0.5, -1234.5], [2, 1.125]]


def test_y_is_a_feature_beside_a_label_column(read):
    assert read("x,y,label\n1,2,a").feature_names == ("x", "y")


def test_image_paths_and_sets(read, tmp_path):
    (tmp_path / "in").mkdir()
    for shade in (1, 2, 3):
        Image.new("L", (2, 2), shade).save(tmp_path / "in" / f"{shade}.png")
    data = read("Path,Label,Set\nin\\1.png,a,t\nin/2.png,b,s\nin/3.png,a,t")
    assert [images[:, 0, 0].tolist() for images in data.X] == [[1, 3], [2]]
    assert (data.sample_names.tolist(), data.y.tolist()) == (["t", "s"], ["a", "b"])
    assert read("path\nin/2.png", like=read("path,label\nin/1.png,a")).X[0, 0, 0] == 2
    with pytest.raises(ValueError, match=r"4\.png cannot be read"):
        read("path,label\nin/4.png,a")


def test_query_columns_are_matched_by_name(read):
    train = read(CLEAN)
    queries = read("Name;B;remark;A\nq;2;odd;1", like=train)
    assert (queries.X.tolist(), queries.sample_names.tolist()) == ([[1, 2]], ["q"])
    with pytest.raises(ValueError, match="columns b are missing"):
        read("a,c\n1,2", like=train)


@pytest.mark.parametrize(
    ("header", "options"),
    [("group", {}), ("Groups", {}), ("Group ID", {}), ("who", {"groups": "who"})],
)
def test_groups_are_not_a_feature(read, header, options):
    data = read(f"label,set,{header},a\nx,s,7,1\nx,s,7,2\ny,t,10,3", **options)
    assert (data.groups.tolist(), data.feature_names) == ([7, 10], ("a",))
    assert read(f"set,{header},a\nq,,5", like=data, **options).X[0].tolist() == [[5]]


def test_a_group_column_may_be_the_labels(read):
    data = read("group,a\nx,1\ny,2", labels="group")
    assert (data.y.tolist(), data.groups) == (["x", "y"], None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,set,group,a\nx,s,1,1\nx,s,2,2", "set s has several groups"),
        ("label,set,split,a\nx,s,train,1\nx,s,test,2", "set s has several parts"),
        ("label,split,a\nx,0,1\nx,1,2", "does not say what trains"),
    ],
)
def test_unclear_groups_and_splits_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("label", "code"), [("class_name", "target"), ("label", "Label ID"), ("kind", "kind_encoded")]
)
def test_a_second_column_of_labels_is_not_a_feature(read, label, code):
    text = f"{label},{code},y\n" + "".join(f"{'ab'[i % 2]},{i % 2},{i * i}\n" for i in range(8))
    with pytest.raises(ValueError, match=f"'{code}' repeats the labels.*--ignore"):
        read(text, labels=label)
    assert read(text, labels=label, ignore=[code]).feature_names == ("y",)


def test_bookkeeping_columns_are_not_features(read):
    text = "label,Unnamed: 0.1,group_index,subject,a\ncat,7,1,3,0.5\ndog,2,2,4,1.5\n"
    assert read(text).groups.tolist() == [1, 2]
    assert read(text, groups="subject").feature_names == ("a",)
