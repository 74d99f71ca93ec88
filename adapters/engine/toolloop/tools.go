package toolloop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"roundtable/bot/turns"
)

const (
	maxResultBytes = 16_000
	maxLineBytes   = 1000
	maxMatchBytes  = 200
	maxFileBytes   = 8 << 20
)

type toolParameter struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

type toolParameters = map[string]toolParameter

var filePathParameter = toolParameter{Type: "string", Description: "The file, relative to the project's root."}

var readerTools = []Tool{
	defineTool("list", "List the files and directories in one directory of the project.", toolParameters{
		"path": {Type: "string", Description: "The directory. Default: the project's root."},
	}),
	defineTool("read", "Read a text file, with line numbers.", toolParameters{
		"path": filePathParameter,
		"from": {Type: "integer", Description: "The first line. Default: 1."},
		"to":   {Type: "integer", Description: "The last line. Default: the end."},
	}, "path"),
	defineTool("search", "Find the lines that match a pattern, as path:line: text.", toolParameters{
		"pattern": {Type: "string", Description: "An RE2 regular expression. Start it with (?i) to ignore case."},
		"path":    {Type: "string", Description: "A directory or file. Default: the whole project."},
	}, "pattern"),
}

func defineTool(name, description string, properties toolParameters, required ...string) Tool {
	schema, _ := json.Marshal(struct { // encoding strings cannot fail
		Type       string         `json:"type"`
		Properties toolParameters `json:"properties"`
		Required   []string       `json:"required,omitempty"`
	}{"object", properties, required})
	return Tool{Name: name, Description: description, Parameters: schema}
}

// toolArguments is the union of all tools' arguments. json.Number accepts the quoted numbers that small models produce.
type toolArguments struct {
	Path, Pattern string
	From, To      json.Number
	Old           string
	Content, New  *string // may be empty, but not omitted
}

// toolResult is the output of a tool call. text is never empty.
type toolResult struct {
	text          string
	fileRead      string // path of the file that text shows
	modifiedFiles bool   // a file was written or deleted
}

// runTool runs tool name inside projectRoot, with an output limit of maxBytes.
// Errors are returned as results, so that the model can correct the call.
func (t *turn) runTool(ctx context.Context, name, input string, maxBytes int) toolResult {
	if !slices.ContainsFunc(t.profile.tools, func(tool Tool) bool { return tool.Name == name }) {
		return newErrorResult(fmt.Errorf("there is no tool %q: use only those that you were given", name))
	}
	var args toolArguments
	if err := json.Unmarshal([]byte(input), &args); err != nil {
		return newErrorResult(errors.New("the arguments are not a JSON object with the tool's parameters"))
	}
	target := path.Clean(args.Path)
	if !fs.ValidPath(target) {
		return newErrorResult(errors.New("the path must be relative to the project's root, and stay inside it"))
	}
	files, isMaterial, err := t.selectFiles(name, target)
	if err != nil {
		return newErrorResult(err)
	}
	reportActivity := func(verb, object string) {
		t.report(turns.Progress{Activity: verb + " " + truncateBytes(strings.Join(strings.Fields(object), " "), 80)})
	}
	var r toolResult
	switch name {
	case "list":
		reportActivity("listing", target)
		r.text, err = listDirectory(files, target, maxBytes)
	case "read":
		reportActivity("reading", target)
		from, _ := args.From.Float64() // 0 if omitted
		to, _ := args.To.Float64()
		r.text, err = readLines(files, target, int(from), int(to), maxBytes)
		if !isMaterial {
			r.fileRead = target
		}
	case "search":
		reportActivity("searching for", args.Pattern)
		r.text, err = searchFiles(ctx, files, target, args.Pattern, maxBytes)
	default:
		reportActivity("editing", target)
		r, err = toolResult{text: "done", modifiedFiles: true}, runWriteTool(t.projectRoot, name, target, args)
	}
	if err != nil {
		return newErrorResult(err)
	}
	return r
}

func newErrorResult(err error) toolResult {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the path can expose the snapshot directory
	}
	return toolResult{text: "error: " + truncateBytes(err.Error(), maxLineBytes)}
}

// boundedOutput accumulates lines up to maxBytes.
type boundedOutput struct {
	strings.Builder
	maxBytes int
}

func (p *boundedOutput) appendLine(format string, args ...any) bool {
	line := fmt.Sprintf(format+"\n", args...)
	if p.Len()+len(line) > p.maxBytes {
		return false
	}
	p.WriteString(line)
	return true
}

func listDirectory(files fs.FS, dir string, maxBytes int) (string, error) {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return "", err
	}
	out := boundedOutput{maxBytes: maxBytes}
	for i, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.IsDir() {
			name += "/"
		}
		if !out.appendLine("%s", name) {
			return fmt.Sprintf("%s(and %d more)", out.String(), len(entries)-i), nil
		}
	}
	return cmp.Or(out.String(), "(empty directory)"), nil
}

func readLines(files fs.FS, file string, from, to, maxBytes int) (string, error) {
	text, err := readTextFile(files, file)
	if err != nil {
		return "", err
	}
	out := boundedOutput{maxBytes: maxBytes}
	lineNumber := 0
	for line := range bytes.Lines(text) {
		if lineNumber++; lineNumber < from || to > 0 && lineNumber > to {
			continue
		}
		if !out.appendLine("%d: %s", lineNumber, truncateBytes(string(bytes.TrimRight(line, "\r\n")), maxLineBytes)) {
			return fmt.Sprintf("%s(to go on, read from line %d)", out.String(), lineNumber), nil
		}
	}
	if out.Len() == 0 {
		return "", fmt.Errorf("nothing in that range: the file has %d lines", lineNumber)
	}
	return out.String(), nil
}

func searchFiles(ctx context.Context, files fs.FS, start, pattern string, maxBytes int) (string, error) {
	if pattern == "" {
		return "", errors.New("search needs a pattern")
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	literal, _ := matcher.LiteralPrefix()
	out := boundedOutput{maxBytes: maxBytes}
	err = fs.WalkDir(files, start, func(file string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, _ := readTextFile(files, file) // unreadable and binary files have no matches
		if !bytes.Contains(text, []byte(literal)) {
			return nil
		}
		lineNumber := 0
		for line := range bytes.Lines(text) {
			lineNumber++
			line = bytes.TrimRight(line, "\r\n")
			if matcher.Match(line) && !out.appendLine("%s:%d: %s", file, lineNumber, truncateBytes(string(bytes.TrimSpace(line)), maxMatchBytes)) {
				out.WriteString("(there are more: narrow the pattern or the path)")
				return fs.SkipAll
			}
		}
		return nil
	})
	return cmp.Or(out.String(), "(no matches)"), err
}

// readTextFile returns the content of file, or an error unless it is a regular text file within maxFileBytes.
func readTextFile(files fs.FS, file string) ([]byte, error) {
	info, err := fs.Stat(files, file)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a file: use list for a directory")
	case info.Size() > maxFileBytes:
		return nil, errors.New("the file is too large to read")
	}
	text, err := fs.ReadFile(files, file)
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("not a text file")
	}
	return text, err
}
