package backlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
	"convene/contracts/checklist"
	"convene/contracts/textutil"
)

type files map[string]string

func readFiles(t *testing.T, written files, sources ...string) (List, error) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range written {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read(Request{Sources: sources, Dir: root, Root: root, Mask: strings.NewReplacer("sesame", "***").Replace})
}

func mustRead(t *testing.T, text string) List {
	t.Helper()
	list, err := readFiles(t, files{"list": text}, "list")
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// outline writes each item as ID or ID<AFTER,AFTER, and each that is skipped as (ID).
func outline(list List) string {
	var parts []string
	for _, item := range list.Items {
		after := strings.ReplaceAll(textutil.List(item.After), " ", "")
		parts = append(parts, strings.TrimSuffix(string(item.ID)+"<"+after, "<"))
	}
	for _, skipped := range list.Skipped {
		parts = append(parts, "("+string(skipped.ID)+")")
	}
	return strings.Join(parts, " ")
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

const specKit = `---
description: Tasks
---
# Tasks: Accounts
Tests come first.
## Phase 1: Setup
- [x] T001 Make the folders
## Phase 2: Foundational
- [x] T002 Add the driver
- [ ] T003 Set up the schema
## Phase 3: User Story 1 - Sign in (Priority: P2)
### Tests
- [ ] T004 [P] [US1] Make the model
- [ ] T005 [US1] Make the service (depends on T004)
## Phase 4: User Story 2 - Sign up (Priority: P1)
- [ ] T006 [US2] Make the form
## Phase 5: Resetting
- [ ] T007 [US3] Send the mail (depends on T004-T005)
## Final Phase: Polish
- [ ] T008 Write the docs
## Parallel Example: User Story 1
Task: "Make the model"
## Notes
Commit often.
`

const kiro = `# Implementation Plan
- [ ] 1. Set up the interfaces
  - [ ] 1.1 Define the types
    - _Requirements: 1.1, 2.3_
  - [ ]* 1.2 An optional part
- [x] 2. Add the store
- [-] 3. Add the API
- [ ] 3.1 Add a route
- [ ] 4. Add the page
- [ ] 5. Checkpoint
`

func TestItemsAndTheirOrder(t *testing.T) {
	const fence = "```"
	waves := func(json string) string { return kiro + "\n" + fence + "json\n" + json + "\n" + fence + "\n" }
	for name, c := range map[string]struct{ text, want string }{
		"bullets": {
			"- [ ] Round it\n* [X] Drop it\n+ [ ] Cache it\n1. [ ] Ship it",
			"round-it cache-it ship-it (drop-it)",
		},
		"no boxes": {
			"Do these:\n\n1. One\n   - a part\n2. ~~Two~~\n3. Three (after 1)",
			"one three<one (two)",
		},
		"headings": {
			"# Plan\nFor all.\n## Export\nAs CSV.\n## Import\nDepends on: Export",
			"export import<export",
		},
		"headings with ids": {"## T1: Export\n- as CSV\n## T2: Import\n- blocked by T1", "T1 T2<T1"},
		"boxes as criteria": {"## Phase 1\n### US-1: a\n- [ ] one\n- [ ] two\n### US-2: b\n- [x] one\n" +
			"## Phase 2\n### US-3: c\n- [ ] one", "US-1 US-3<US-1 (US-2)"},
		"steps": {"## Step 1: a\nText\n## Step 2: b\nText", "Step-1 Step-2<Step-1"},
		"translated spec-kit": {"## Basis\n- [ ] T001 a\n## Eins\n- [ ] T002 [US1] b\n## Zwei\n- [ ] T003 [P] [US2] c",
			"basis eins<basis zwei<basis"},
		"code and comments": {fence + "\n- [ ] no\n" + fence + "\n<!--\n- [ ] no\n-->\n> - [ ] no\n\n- [ ] yes", "yes"},
		"groups":            {"- Server\n\t- [ ] Fix a\n\t\t- [ ] part\n- Client\n\t- [ ] Fix b", "fix-a fix-b"},
		"labels": {
			"- [ ] **T1** a\n- [ ] [api-2] b\n- [ ] #3 c\n- [ ] Task 4: d\n- [ ] B5 e (after task 4, #3 and t01)",
			"T1 api-2 3 Task-4 B5<Task-4,3,T1",
		},
		"words like ids":  {"- [ ] S3 upload\n- [ ] S3 download\n- [ ] 404 page", "s3-upload s3-download 404-page"},
		"met":             {"- [x] T1 a\n- [ ] T2 b (depends on T1)", "T2 (T1)"},
		"range":           {"- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d, after T1-T3", "T1 T2 T3 T4<T1,T2,T3"},
		"by words":        {"- [ ] Add the API\n- [ ] Page (after add-the-api)", "add-the-api page<add-the-api"},
		"urgent":          {"- [ ] T1 a\n- [ ] T2 b (priority: low)\n- [ ] T3 [P1] c (after T2)", "T2 T3<T2 T1"},
		"phases":          {"## Phase 1\n- [ ] a\n- [ ] b\n## Phase 2\n- [ ] c\n## Phase 3\n- [ ] d", "a b c<a,b d<c"},
		"secret in title": {"- [ ] Rotate sesame now", "rotate-now"},
		"prose": {"1. [ ] T1 Greet after the user logs in\n2. [ ] T2 Retry after 1 second, or after 1\n" +
			"3. [ ] T3 Purge (after 2 days) and after v2 ships\n  Depends on the locale. It is not blocked by T1.",
			"T1 T2 T3"},
		"spec-kit": {specKit, "phase-2 phase-4<phase-2 phase-3<phase-2 phase-5<phase-2,phase-3 " +
			"final-phase-polish<phase-3,phase-4,phase-5 (phase-1)"},
		"Kiro":         {kiro, "1 3<1 4<3 5<4 (2)"},
		"Kiro's waves": {waves(`{"waves": [["1", "2"], ["3", "4"]]}`), "1 3<1 4<1 5<3,4 (2)"},
		"waves of part": {
			waves(`{"waves": [{"tasks": ["1.1", "4"]}, {"tasks": ["1.2", "3.1"]}]}`),
			"1 3<1,4 4 5<3 (2)",
		},
		"Task Master": {`{"old": {"tasks": [{"id": 1, "title": "z", "status": "done"}]}, "master": {"tasks": [
			{"id": 1, "title": "a", "priority": "low", "subtasks": [{"id": 1, "title": "part"}]},
			{"id": 2, "title": "b", "priority": "medium", "dependencies": []},
			{"id": 3, "title": "c", "priority": "high", "dependencies": ["1.1", 4]}, // a comment
			{"id": 4, "title": "d", "status": "done"},
			{"id": 5, "title": "e", "status": "deferred"}, {"id": 6, "title": "f", "dependencies": [5]},]}}`,
			"1 3<1 2 (4) (5) (6)"},
		"Ralph": {`{"userStories": [{"id": "US-1", "title": "a", "priority": 3, "passes": false},
			{"id": "US-2", "title": "b", "priority": 2, "passes": true}, {"id": "US-3", "title": "c", "priority": 1}]}`,
			"US-3 US-1<US-3 (US-2)"},
		"Beads": {`{"id": "b-a", "title": "a", "priority": 2}
			{"id": "b-e", "title": "e", "issue_type": "epic", "dependencies": [{"depends_on_id": "b-a"}]}
			{"id": "b-e.1", "title": "p", "dependencies": [{"depends_on_id": "b-e", "type": "parent-child"}]}
			{"id": "b-f", "title": "f", "dependencies": [{"depends_on_id": "b-e", "type": "blocks"}]}
			{"id": "b-g", "title": "g", "priority": 0, "dependencies": [{"depends_on_id": "b-x", "type": "related"}]}`,
			"b-g b-a b-e.1<b-a b-f<b-e.1 (b-e)"},
		"gh": {`[{"id": "I_kw", "number": 7, "title": "a", "body": "Blocked by #8 and #2"},
			{"number": 8, "title": "b", "body": null}, {"number": 9, "title": "c", "state": "CLOSED"}]`, "7<8 8 (9)"},
		"strings":      {`["Fix a", "Fix b"]`, "fix-a fix-b"},
		"front matter": {"---\nid: X-1\ntitle: Fix: it\n---\n- [ ] one\n- [ ] two", "X-1"},
		"all finished": {"- [x] a\n- [x] a2", "(a) (a2)"},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, outline(mustRead(t, c.text)), c.want) })
	}
}

func TestAFolder(t *testing.T) {
	folder := files{
		"tasks/task-10 - Ten.md": "---\nid: TASK-10\ntitle: Ten\nassignee: @me\ndependencies: [task-2, TASK-1]\n---\n" +
			"- [x] #1 Commas are quoted",
		"tasks/task-2 - Two.md":     "# Two\nText",
		"tasks/task-3.md":           "---\ntitle: Three\nstatus: Done\n---",
		"tasks/tidy up.txt":         "Tidy up.\nDepends on: task-3, task-10",
		"tasks/README.md":           "About these",
		"completed/task-1 - One.md": "---\nid: task-1\ntitle: One\n---",
	}
	list, err := readFiles(t, folder, "tasks")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, outline(list), "task-2 TASK-10<task-2 tidy-up<TASK-10 (task-3)")
	wantEqual(t, list.Items[1].Text, "Ten\n\n- [x] #1 Commas are quoted")
	wantEqual(t, list.Items[1].Ticks.File, "")

	_, err = readFiles(t, folder, "tasks/task-10 - Ten.md", "tasks/task-3.md")
	wantEqual(t, fmt.Sprint(err), `tasks/task-10 - Ten.md:5: TASK-10 depends on "task-2", which is not in the list: `+
		"correct the id, or remove it if that item is finished")
}

func TestTextAndContext(t *testing.T) {
	list := mustRead(t, "# Billing\nUse money.\n## Server\nIn Go.\n- [ ] Round\n  Half to even.\n  - [ ] Test\n"+
		"## Client\n- [ ] Show\n## Rules\nBe brief.\n")
	wantEqual(t, list.Context, "# Billing\nUse money.\n\n## Rules\nBe brief.")
	wantEqual(t, list.Items[0].Text, "Round\n  Half to even.\n  - [ ] Test\n\n"+notesIntro+"\n\n## Server\nIn Go.")

	list = mustRead(t, `{"project": "Shop", "description": "Sell", "tasks": [{"title": "Cart", "updatedAt": "now",
		"files": ["a.go"], "acceptance_criteria": ["Adds"], "subtasks": [{"title": "Sum", "status": "done"}]}]}`)
	wantEqual(t, list.Context, "Shop\n\nSell")
	wantEqual(t, list.Items[0].Text, "Cart\n\nAcceptance criteria:\n- Adds\n\nSubtasks:\n- [x] Sum\n\nFiles:\n- a.go")
}

func TestAPhaseHasItsOwnTextAndTicks(t *testing.T) {
	list, err := readFiles(t, files{"specs/a/tasks.md": specKit, "specs/a/plan.md": ""}, "specs/a/tasks.md")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, list.Context, "# Tasks: Accounts\nTests come first.\n\n## Notes\nCommit often.\n\n"+
		"The list goes with these documents, from the project's root. "+
		"Read what your task needs of them: specs/a/plan.md")
	wantEqual(t, list.Items[0].Text,
		"## Phase 2: Foundational\n- [x] T002 Add the driver\n- [ ] T003 Set up the schema")

	ticks := list.Items[2].Ticks
	marks := checklist.Marks{}
	for _, key := range ticks.Boxes {
		marks[key] = checklist.Ticked
	}
	wantEqual(t, ticks.File, "specs/a/tasks.md")
	wantEqual(t, checklist.WithMarks(specKit, marks),
		strings.NewReplacer("[ ] T004", "[x] T004", "[ ] T005", "[x] T005").Replace(specKit))
}

func TestTheTrailerDependsOnlyOnTheWords(t *testing.T) {
	const title = "Round the caf\u00e9's totals half to even"
	trailer := mustRead(t, "- [ ] "+title+"\n  - [ ] Test it").Items[0].Trailer()
	isAlready := func(text string) bool {
		list := mustRead(t, text)
		list.MarkAlready(map[string]contracts.Commit{trailer: "abc"})
		return slices.ContainsFunc(list.Items, func(item contracts.Item) bool { return item.Already != "" })
	}
	for text, want := range map[string]bool{
		"\ufeff# New\r\n\r\n7. [ ] First\r\n8. [ ]   " + title + "  \r\n\r\n\t* [x] Test   it\r\n": true,
		"- [ ] " + strings.ReplaceAll(title, "\u00e9", "e\u0301") + "\r  - [ ] Test it":            true,
		"- [ ] " + title + " and odd\n- [ ] " + title + "\n  - [ ] Test it":                        true,
		"- [ ] " + title + "\n  - [ ] Test it well":                                                false,
	} {
		if isAlready(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
	before := mustRead(t, `[{"id": 1, "title": "a", "details": "b", "subtasks": [{"title": "c"}]}]`)
	after := mustRead(t, `[{"subtasks": [{"title": "c", "status": "done"}], "details": "b\r\n", "title": "a", "id": 1,
		"status": "in-progress", "priority": "high", "notes": "begun"}]`)
	wantEqual(t, after.Items[0].Trailer(), before.Items[0].Trailer())
}

func TestTheSameWordsUnderTwoHeadings(t *testing.T) {
	items := mustRead(t, "## A\n- [ ] Add tests\n## B\n- [ ] Add tests").Items
	a, b := items[0], items[1]
	if a.ID == b.ID || a.Hash == b.Hash || a.Ticks.Boxes[0] == b.Ticks.Boxes[0] {
		t.Errorf("they are not told apart: %+v", items)
	}
}

func TestFitID(t *testing.T) {
	for name, want := range map[string]contracts.ItemID{
		"T014": "T014", "bd-a3.1": "bd-a3.1", "../../etc": "etc", "a..1": "a-1", "a.lock": "a-lock", "-rf": "rf",
		"result.json": "result-json", "Rebase.1": "Rebase-1", "queue.base": "queue-base", "a@{1}/b": "a-1-b",
		"導入": "導入",
	} {
		wantEqual(t, fitID(name), want)
	}
	long := strings.Repeat("é", 100)
	if a, b := fitID(long+"a"), fitID(long+"b"); a == b || len(a) > maxID {
		t.Errorf("long names give %s and %s", a, b)
	}
}

func TestMistakes(t *testing.T) {
	var many strings.Builder
	for i := range contracts.MaxItems + 1 {
		fmt.Fprintf(&many, "- [ ] T%d a\n", i)
	}
	for text, want := range map[string][]string{
		"- [ ] T1 a (after T2)\n- [ ] T2 b (after T1)\n- [ ] t2: c\n- [ ] T2 d\n- [ ] T4 e\n  Blocked by T9": {
			"list:1: the dependencies form a cycle, so none of these can start: T1 → T2 → T1",
			"list:4: the id T2 is repeated from list:2", `list:6: T4 depends on "T9"`,
		},
		"- [ ] T1 a (after T1)":              {"list:1: the dependencies form a cycle"},
		"- [ ] a\n- [ ] a":                   {"list:2: this item is repeated from list:1"},
		"":                                   {"list:1: there are no items"},
		"# Title\nJust words.":               {"list:1: there are no items"},
		"[]":                                 {"list:1: there are no items"},
		"- [ ] a\n- b":                       {"list:2: it is not clear whether this is an item"},
		"- [ ] a\n-[ ] b\n- [] c":            {"list:2: this looks like an item", "list:3: this looks like an item"},
		"Tasks:\n\n\t- [ ] a":                {"list:3: this looks like an item"},
		"## A\n- a\n## B\n- b":               {"list:2: it is not clear whether the items are the headings"},
		"## T1 a\n## T2 b\n## More\n- [ ] c": {"list:4: it is not clear whether the items are the boxes"},
		"- a\n\nRules:\n\n- b":               {"list:5: it is not clear whether the items are in this list"},
		"{\"tasks\": [\n{\"title\": }]}":     {"list:2: this cannot be read as JSON"},
		`{"tasks": [`:                        {"list:1: this cannot be read as JSON"},
		`{"scripts": {}}`:                    {"list:1: this is no item"},
		`[{"title": "a", "priority": "x"}]`:  {`list:1: the priority "x" is unknown`},
		"[{\"title\": \"a\",\n\"after\": [\"sesame\"]}]":  {`list:2: a depends on "***"`},
		`{"a": {"tasks": ["x"]}, "b": {"tasks": ["y"]}}`:  {"list:1: it is not clear which tag to do"},
		"- [ ] 1. a\n\n```\n{\"waves\":\n[[\"2\"]]}\n```": {`list:5: the waves name "2"`},
		"\x00": {"list: the text holds a NUL byte"},
		"- [ ] T1 a\n" + strings.Repeat("  after T1-T999\n", 200): {"limit of 100,000 dependencies"},

		many.String():                                       {"list:1001: the list has 1001 items to do"},
		strings.Repeat(">", maxMarkdown):                    {"list:1: this line is nested too deeply"},
		strings.Repeat("a", maxMarkdown+1):                  {"list: this is larger than the limit of 1 MiB"},
		strings.Repeat(" ", maxInput+1):                     {"list: the list is larger than the limit of 16 MiB"},
		"- [ ] " + strings.Repeat("a", contracts.MaxTask+1): {"larger than the limit of 512 KiB"},
	} {
		_, err := readFiles(t, files{"list": text}, "list")
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%.60q: got %v, want %s", text, err, part)
			}
		}
	}
}

func TestStartOrder(t *testing.T) {
	items := mustRead(t, "- [ ] T1 a (after T2)\n- [ ] T2 b\n- [ ] T3 c (after T5)\n- [ ] T4 d\n- [ ] T5 e").Items
	items[4].Already = "abc"
	for jobs, want := range map[int]string{1: "T2 T1<T2 T3<T5 T4", 2: "T2 T3<T5 T1<T2 T4", 5: "T2 T3<T5 T4 T1<T2"} {
		wantEqual(t, outline(List{Backlog: contracts.Backlog{Items: StartOrder(items, jobs)}}), want)
	}
}

// FuzzRead holds that a list which is accepted can be run: its ids are distinct, and every item can start.
func FuzzRead(f *testing.F) {
	seeds := []string{specKit, kiro, "- a\n\t- [ ] T1 b (after T2)\n- - [ ] T2", `{"tasks": [{"title": "a"}]}`}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := Read(Request{Sources: []string{Stdin}, Stdin: strings.NewReader(text), Mask: strings.Clone})
		if err != nil {
			return
		}
		ids := map[string]bool{}
		for _, item := range StartOrder(list.Items, 1) {
			ids[strings.ToLower(string(item.ID))] = true
			wantEqual(t, fitID(string(item.ID)), item.ID)
		}
		wantEqual(t, len(ids), len(list.Items))
		if len(list.Items)+len(list.Skipped) == 0 {
			t.Error("a list with no items is accepted")
		}
	})
}
