package view

import "strings"

// Table prints rows in aligned columns. The first row is the heading.
func (s *Screen) Table(rows [][]string) {
	lines := tableLines(rows)
	s.writeLine(s.faint.Render(lines[0]))
	for _, line := range lines[1:] {
		s.writeLine(line)
	}
}

func tableLines(rows [][]string) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for column, text := range row {
			widths[column] = max(widths[column], cellWidth(text))
		}
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, tableRow(row, widths))
	}
	return lines
}

func tableRow(row []string, widths []int) string {
	cells := make([]string, len(row))
	for column, text := range row {
		cells[column] = fitToWidth(text, widths[column])
	}
	return strings.TrimRight(strings.Join(cells, "  "), " ")
}
