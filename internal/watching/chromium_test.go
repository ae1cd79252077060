//go:build reports

package watching

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"convene/contracts"
)

// chromium is one tab of a headless browser, driven by the DevTools protocol over a pair of pipes.
type chromium struct {
	*testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	id       int
	events   []message
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

type object = map[string]any

func newChromium(t *testing.T) *chromium {
	home := t.TempDir()
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // or it refuses to start
	}
	in, commands, err := os.Pipe()
	check(t, err)
	replies, out, err := os.Pipe()
	check(t, err)
	cmd.Env, cmd.ExtraFiles, cmd.SysProcAttr = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, []*os.File{in, out}, &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	in.Close()
	out.Close()
	t.Cleanup(func() {
		_, _, _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait(), commands.Close(), replies.Close()
	})
	check(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))

	c := &chromium{T: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	c.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	c.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	c.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		c.call(domain+".enable", object{}, new(any))
	}
	return c
}

func (c *chromium) call(method string, params object, result any) {
	c.Helper()
	c.id++
	command := object{"id": c.id, "method": method, "params": params}
	if c.session != "" {
		command["sessionId"] = c.session
	}
	_, err := c.commands.Write(append(contracts.JSON(command), 0))
	check(c.T, err)
	reply := c.await(func(m message) bool { return m.ID == c.id })
	if reply.Error != nil {
		c.Fatalf("%s: %s", method, reply.Error)
	}
	check(c.T, json.Unmarshal(reply.Result, result))
}

// await reads up to a message that is wanted, and keeps the events on the way.
func (c *chromium) await(wanted func(message) bool) message {
	for {
		text, err := c.replies.ReadBytes(0)
		check(c.T, err)
		var m message
		check(c.T, json.Unmarshal(text[:len(text)-1], &m))
		if m.Method == "Page.javascriptDialogOpening" {
			c.Fatalf("a script ran: %s", m.Params)
		}
		if c.events = append(c.events, m); wanted(m) {
			return m
		}
	}
}

func (c *chromium) open(url string) {
	c.call("Page.navigate", object{"url": url}, new(any))
	c.until("location.protocol == 'file:' && document.readyState == 'complete'")
}

// until waits for an expression to hold.
func (c *chromium) until(expression string) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); eval[any](c, expression) != true; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("never true: %s", expression)
		}
	}
}

func eval[T any](c *chromium, expression string) T {
	c.Helper()
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	if c.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}, &reply); reply.ExceptionDetails != nil {
		c.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// click presses the mouse on an element, as a person would.
func (c *chromium) click(selector string) {
	at := eval[object](c, "{ const e = document.querySelector(`"+selector+"`); e.scrollIntoView(); e.getBoundingClientRect().toJSON() }")
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		c.call("Input.dispatchMouseEvent", object{"type": kind, "x": at["x"].(float64) + 5, "y": at["y"].(float64) + 5, "button": "left", "clickCount": 1}, new(any))
	}
}
