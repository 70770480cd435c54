import json

from tests.shapes import write_mesh


def test_a_bad_mesh_is_named_and_the_rest_go_on(foveal, tmp_path):
    write_mesh(tmp_path / "parts/cup/a.off")
    (tmp_path / "parts/cup/b.obj").write_text("v 0 0 0\n")
    command = "render", "parts", "--out", "views", "--views", 3, "--size", 32, "--elevation", -20, "--sensor"
    status, out, err = foveal(*command, "--json")
    result = json.loads(out)
    assert (status, result["objects"], result["views"], result["classes"]) == (0, 1, 3, {"cup": 1})
    assert result["left_out"][0]["path"] == "parts/cup/b.obj"
    assert "b.obj: is a cloud" in err
    assert "already done 1  left out 1" in foveal(*command)[1]


def test_faults_end_with_status_2_and_leave_the_folder_free(foveal, tmp_path):
    (tmp_path / "bad.off").write_text("OFF\n0 0 0\n")
    status, out, err = foveal("render", "bad.off", "--out", "views")
    assert (status, out) == (2, "")
    assert err.count("bad.off: has no faces") == 1
    good = write_mesh(tmp_path / "good.off")
    assert foveal("render", good, "--out", "views", "--up", "w")[0] == 2
    assert foveal("render", good, "--out", "views")[0] == 0
