package logs

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"convene/contracts"
)

// fill sets every field under value, down to a depth.
func fill(value reflect.Value, depth int) {
	switch value.Interface().(type) {
	case time.Time:
		value.Set(reflect.ValueOf(time.Unix(1, 2).In(time.FixedZone("", 3600))))
		return
	case json.RawMessage:
		value.SetBytes([]byte(`{"a":[1e3,null,"\u0000"]}`))
		return
	}
	if depth == 0 {
		return
	}
	switch kind := value.Kind(); {
	case kind == reflect.String:
		value.SetString("é😀\u2028<\"\\\n\x00\xff")
	case kind == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(-7)
	case value.CanFloat():
		value.SetFloat(1e-7)
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), depth)
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), depth)
	case kind == reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(key, depth)
		fill(element, depth)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				fill(field, depth-1)
			}
		}
	}
}

// The journal is written by encoding/json, and read by a quicker library.
func TestLinesAreReadAsEncodingJSONReadsThem(t *testing.T) {
	var full contracts.Event
	fill(reflect.ValueOf(&full).Elem(), 7)
	lines := [][]byte{[]byte(lineOf(full))}
	released, err := filepath.Glob("../testdata/released/*/runs/*/journal.jsonl")
	must(t, err)
	for _, path := range released {
		content, err := os.ReadFile(path)
		must(t, err)
		lines = slices.AppendSeq(lines, bytes.Lines(content))
	}
	if len(released) == 0 {
		t.Fatal("there is no released journal")
	}

	random := rand.New(rand.NewPCG(1, 2))
	for _, line := range lines {
		wantSameReading(t, line)
		for range 100 { // a crash leaves zeros, or a torn line
			at := random.IntN(len(line))
			damaged := slices.Clone(line)
			damaged[at] = 0
			wantSameReading(t, damaged)
			wantSameReading(t, slices.Concat(line[:at], line))
		}
	}
}

func wantSameReading(t *testing.T, line []byte) {
	t.Helper()
	var want contracts.Event
	wantErr := json.Unmarshal(line, &want)
	got, err := decodeEvent(line)
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\ngave %+v, %v\nwant %+v, %v", line, got, err, want, wantErr)
	}
}
