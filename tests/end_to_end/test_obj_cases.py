"""Each folder of tests/obj-cases is a kind of OBJ file. Its expect.json has the rule."""

import shutil

from cases import CaseTest
from harness import ROOT

CASES = sorted(path.parent for path in (ROOT / "tests/obj-cases").glob("*/expect.json"))


def as_windows_saves_it(text):
    lines = [b"\t" + line.replace(b"usemtl ", b"USEMTL  ") + b" " for line in text.splitlines()]
    text = b"\r\n".join(lines).decode("utf-8-sig").replace("\ufeff", "")
    return ("\ufeff" + text).encode("utf-16-le")


class ObjCases(CaseTest):
    def test_each_case(self):
        self.assertTrue(CASES)
        for case in CASES:
            with self.subTest(case.name):
                self.check_case(case)

    def test_each_case_as_padded_utf16_with_crlf(self):
        not_plain_text = {"binary-coff", "names-latin1", "utf16-le"}
        for case in (case for case in CASES if case.name not in not_plain_text):
            copy = shutil.copytree(case, self.folder / "cases" / case.name)
            for path in [*copy.rglob("*.obj"), *copy.rglob("*.mtl")]:
                path.write_bytes(as_windows_saves_it(path.read_bytes()))
            with self.subTest(case.name):
                self.check_case(copy)
