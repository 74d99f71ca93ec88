package document

import (
	"strconv"
	"strings"
)

const listLevelCount = 9

// numbering computes the labels of numbered paragraphs, which a docx does not store.
type numbering struct {
	instances   map[string]*element
	definitions map[string]*element
	// counters holds the current number of each level, by definition ID. A level that has not started is absent.
	counters map[string]map[int]int
	// started records the instance levels whose start override has been applied.
	started map[*element]bool
}

func newNumbering(root *element) *numbering {
	return &numbering{
		instances:   root.indexChildren("num", "numId"),
		definitions: root.indexChildren("abstractNum", "abstractNumId"),
		counters:    map[string]map[int]int{},
		started:     map[*element]bool{},
	}
}

// advanceLabel counts a paragraph at level of the list instanceID. It returns its label, "-" for a bullet, or "".
func (n *numbering) advanceLabel(instanceID string, level int) string {
	instance := n.instances[instanceID]
	if instance == nil {
		return ""
	}
	definitionID := instance.getValue("abstractNumId")
	overrides := instance.indexChildren("lvlOverride", "ilvl")
	levels := n.definitions[definitionID].indexChildren("lvl", "ilvl")
	getLevel := func(i int) *element {
		if override := overrides[strconv.Itoa(i)].findChild("lvl"); override != nil {
			return override
		}
		return levels[strconv.Itoa(i)]
	}
	if n.counters[definitionID] == nil {
		n.counters[definitionID] = map[int]int{}
	}
	counters := n.counters[definitionID]
	if _, ok := counters[level]; ok {
		counters[level]++
	}
	for i := range listLevelCount {
		if _, ok := counters[i]; i > level {
			delete(counters, i)
		} else if !ok {
			counters[i] = getLevel(i).getInteger("start")
		}
	}
	if restart := overrides[strconv.Itoa(level)].findChild("startOverride"); restart != nil && !n.started[restart] {
		counters[level], n.started[restart] = restart.getInteger(), true
	}
	label := getLevel(level).getValue("lvlText")
	if getLevel(level).getValue("numFmt") == "bullet" || len(label) > 100 {
		return "-"
	}
	for i := range listLevelCount {
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), formatNumber(counters[i], getLevel(i).getValue("numFmt")))
	}
	return collapseSpaces(label)
}

// formatNumber formats number in a docx number format. Other formats and large numbers are decimal.
func formatNumber(number int, format string) string {
	letters := []rune(map[string]string{
		"lowerLetter": "abcdefghijklmnopqrstuvwxyz",
		"upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		"ganada":      "가나다라마바사아자차카타파하",
	}[format])
	switch {
	case format == "none":
		return ""
	case number >= 1 && number <= len(letters):
		return string(letters[number-1])
	case number >= 1 && number < 40 && format == "lowerRoman":
		return strings.Repeat("x", number/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[number%10]
	case format == "upperRoman":
		return strings.ToUpper(formatNumber(number, "lowerRoman"))
	}
	return strconv.Itoa(number)
}
