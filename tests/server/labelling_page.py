"""`spanwise label` as a process of its own, and its page as a user meets it."""

import json
import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

from browsing import ActionChains, Keys, Page
from support import ROOT

_MAIN = "from spanwise.cli.main import main; main()"
_NO_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None; "
# The middle of the left or the right edge of a character, which is given in UTF-16 units.
_POINT = """
const [place, edge] = arguments;
const walker = document.createTreeWalker(document.getElementById("tagged"), NodeFilter.SHOW_TEXT);
let [node, left] = [walker.nextNode(), place];
for (; left >= node.length; node = walker.nextNode()) left -= node.length;
const range = new Range();
range.setStart(node, left);
range.setEnd(node, left + String.fromCodePoint(node.data.codePointAt(left)).length);
const box = range.getBoundingClientRect();
return [edge === "left" ? box.left + 2 : box.right - 2, box.y + box.height / 2].map(Math.round);
"""


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))


class Server:
    def __init__(self, folder, records, *steps, can_train=False):
        notes, self.file = folder / "notes.jsonl", folder / "labels.jsonl"
        write_lines(notes, records)
        program = [sys.executable, "-c", _MAIN if can_train else _NO_TENSORFLOW + _MAIN]
        self._command = [*program, "label", notes, *steps, "--output", self.file]
        self.port = 0
        self.start()

    def start(self):
        command = [*self._command, f"--port={self.port}"]
        self.process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, encoding="utf-8")
        said = ""
        for line in self.process.stderr:
            said += line
            found = re.search(r"http://127\.0\.0\.1:(\d+)/#token=[\w-]+", line, re.ASCII)
            if found:
                self.url, self.port = found[0], found[1]
                return
        raise AssertionError(said)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stderr.close()

    def state(self):
        headers = {"Authorization": f"Bearer {self.url.partition('#token=')[2]}"}
        with closing(HTTPConnection("127.0.0.1", int(self.port))) as connection:
            connection.request("GET", "/api/state", headers=headers)
            return json.load(connection.getresponse())

    def saved(self):
        """The file's records, by id."""
        lines = self.file.read_bytes().splitlines() if self.file.exists() else []
        return {record["id"]: record for record in map(json.loads, lines)}

    def labels(self, note):
        """A person's, as `(mention, type)`. The mention is cut out here, by the offsets."""
        record = self.saved()[note]
        return [(record["text"][e["start"] : e["end"]], e["type"]) for e in record["entities"]]


class LabellingPage(Page):
    def __init__(self, browser, language):
        self.browser, self.language = browser, language

    def open(self, url):
        self.browser.get("about:blank")
        self.browser.get(url.replace("#", f"?lang={self.language}#"))
        self.until(lambda: self["tagged"].is_displayed())
        self.browser.execute_script("""
            window.faults = [];
            addEventListener("error", ({ message }) => faults.push(message));
            addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
            // Counts the requests under way.
            const plain = fetch;
            window.requests = 0;
            window.fetch = async (...given) => {
              requests++;
              try {
                const response = await plain(...given);
                const answer = await response.json();
                return Object.assign(response, { json: () => answer });
              } finally {
                requests--;
              }
            };""")
        return self

    def says(self, element_id, english, chinese):
        return self.wait_for(element_id, chinese if self.language == "zh" else english)

    def says_in_both(self, *expected):
        for other in ("zh", "en") if self.language == "en" else ("en", "zh"):
            self.says(*expected)
            self["language"].click()
            self.language = other

    def settle(self):
        """Waits until all is saved, and nothing else is asked for."""
        self.says("saved", "✓ Saved", "✓ 已保存")
        self.until(lambda: self.browser.execute_script("return requests") == 0)
        assert self.browser.execute_script("return faults") == []

    def do(self, *keys, holding=None):
        actions = ActionChains(self.browser)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def answer(self, typed=""):
        """Types into the dialog, and takes its first option."""
        self.until(lambda: self["dialog"].is_displayed())
        self.do(typed)
        self.until(lambda: self.all("dialog[open] .option"))
        self.do(Keys.ENTER)
        self.settle()

    def click(self, selector):
        self.until(lambda: [each for each in self.all(selector) if each.is_displayed()])[0].click()

    def drag_over(self, mention):
        def point(offset, edge):
            return self.browser.execute_script(
                _POINT, len(text[:offset].encode("utf-16-le")) // 2, edge
            )

        text = self.text()
        start = text.index(mention)
        first, last = point(start, "left"), point(start + len(mention) - 1, "right")
        actions = ActionChains(self.browser, duration=0).w3c_actions
        actions.pointer_action.move_to_location(*first).pointer_down()
        actions.pointer_action.move_to_location(*last).pointer_up()
        actions.perform()

    def text(self):
        return self["tagged"].get_property("textContent")

    def note(self):
        return self["note-id"].get_property("textContent").split()[-1]

    def go_on(self, key=Keys.ENTER):
        """Gives the id of the note that was left."""
        left = self.note()
        self.do(key)
        self.until(lambda: self.note() != left or self["finished"].is_displayed())
        return left

    def warns_on_leaving(self):
        event = "new Event('beforeunload', { cancelable: true })"
        return not self.browser.execute_script(f"return dispatchEvent({event})")
