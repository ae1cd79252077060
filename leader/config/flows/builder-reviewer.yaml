# These are also the reviewers of any builder-reviewer that names none,
# and the first checklist is that of any reviewer without one.
builder-reviewer:
  builder: worker
  reviewers:
    - name: correctness
      agent: reviewer
      checklist:
        task: The change does all that was asked, with no stub or placeholder, and nothing unrelated.
        logic: Results are right for empty, boundary, very large and repeated input, and under concurrent use where that can occur.
        errors: Each failure is handled or reaches the caller with its cause, and leaves nothing open or half-written.
        callers: Existing callers, stored data and documented behaviour still work, unless the task changes them.
        tests: New behaviour has a test that would fail without it, and no test was weakened or removed just to pass.
    - name: security
      agent: reviewer
      checklist:
        injection: Untrusted input cannot alter a shell command, query, file path, URL or page that it becomes part of.
        access: Each new way to reach data or an action checks who is asking, and no existing check is loosened.
        secrets: No key, password or personal data lands in the code, a log or an error message.
        resources: Untrusted input cannot cause unbounded use of memory, time, disk or connections.
        defaults: New dependencies, cryptography and file permissions use safe, standard settings, with verification left on.
