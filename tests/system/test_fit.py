def test_fit_shows_progress_and_needs_no_data_folder(new_server):
    (new_server.folder / "in.csv").write_text("target,closer,farther\na,b,c\nb,a,d\nc,d,a\n")
    outcome = new_server.run("fit", "in.csv", "--method", "tste", "--out", "out")
    assert (outcome.returncode, "100%" in outcome.stderr) == (0, True)
    written = {path.name for path in new_server.folder.rglob("*")}
    assert written == {"in.csv", "out", "map.csv", "map.png", "report.html", "report.json", "saved-result.zip"}


def test_fit_refuses_a_missing_file_in_one_line(new_server):
    outcome = new_server.run("fit", "absent.csv", "--method", "tste", "--out", "out")
    assert (outcome.returncode, outcome.stderr) == (1, "Cannot read absent.csv: No such file or directory.\n")
