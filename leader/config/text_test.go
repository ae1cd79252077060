package config

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestEncodings(t *testing.T) {
	const windows, want = "checks: |\r\n  é\r\n  日本\r\n", "checks: |\n  é\n  日本\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, written := range []string{want, windows, "\ufeff" + windows, little, big} {
		got, err := ReadText(strings.NewReader(written), 100)
		same(t, []any{got, err}, []any{want, nil})
		same(t, mustLoad(t, written).Checks, []string{"é\n日本"})
	}
}

func TestReadTextRefuses(t *testing.T) {
	for written, want := range map[string]string{"ok\ncaf\xe9": "line 2 is not valid UTF-8", "\ufeff\xe9": "not valid UTF-8", "a\x00": "save it as UTF-8"} {
		_, err := ReadText(strings.NewReader(written), 100)
		refused(t, err, want)
	}
	endless := rand.NewChaCha8([32]byte{})
	_, err := ReadText(endless, 512<<10)
	same(t, errors.Is(err, ErrTooLarge), true)
	refused(t, err, "512 KiB")

	_, err = ReadText(strings.NewReader("exact"), 5)
	same(t, err, nil)
}

func TestParseBudget(t *testing.T) {
	for written, want := range map[string]float64{"5": 5, "$5": 5, "$ 0.25": 0.25, ".5": 0.5} {
		got, err := ParseBudget(written)
		same(t, []any{got, err}, []any{want, nil})
	}
	for written, want := range map[string]string{"5,50": "comma", "0": "above 0", "-1": "not an amount", "NaN": "not an amount", "": "not an amount"} {
		_, err := ParseBudget(written)
		refused(t, err, want)
	}
}

func TestParseDuration(t *testing.T) {
	got, err := ParseDuration("1h 30M")
	same(t, []any{got, err}, []any{90 * time.Minute, nil})
	for written, want := range map[string]string{"30": "30s for seconds", "0": "above 0", "-5m": "not a duration", "soon": "not a duration"} {
		_, err := ParseDuration(written)
		refused(t, err, want)
	}
}
