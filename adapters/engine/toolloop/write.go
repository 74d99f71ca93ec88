package toolloop

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

var writerTools = slices.Concat(readerTools, []Tool{
	defineTool("write", "Create a file, with its parent directories, or replace all of its content.", toolParameters{
		"path":    filePathParameter,
		"content": {Type: "string", Description: "The whole content."},
	}, "path", "content"),
	defineTool("edit", "Replace one passage of a text file.", toolParameters{
		"path": filePathParameter,
		"old":  {Type: "string", Description: "The exact text, without line numbers. It must occur only once."},
		"new":  {Type: "string", Description: "The replacement text."},
	}, "path", "old", "new"),
	defineTool("delete", "Delete a file.", toolParameters{"path": filePathParameter}, "path"),
})

// runWriteTool runs the write, edit or delete tool on file.
func runWriteTool(root *os.Root, tool, file string, args toolArguments) error {
	switch {
	case slices.Contains(strings.Split(strings.ToLower(file), "/"), ".git"):
		return errors.New(".git cannot be changed")
	case tool == "delete":
		return root.Remove(file)
	case tool == "edit":
		return replaceText(root, file, args)
	case args.Content == nil:
		return errors.New("write needs the content")
	}
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	return root.WriteFile(file, []byte(*args.Content), 0o644)
}

var toCRLF = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")

func replaceText(root *os.Root, file string, args toolArguments) error {
	if args.Old == "" || args.New == nil {
		return errors.New("edit needs the old text and the new")
	}
	content, err := readTextFile(root.FS(), file)
	if err != nil {
		return err
	}
	text, old, replacement := string(content), args.Old, *args.New
	if strings.Count(text, "\r\n") > strings.Count(text, "\n")/2 { // the read tool strips CRLF, so the model sends LF
		old, replacement = toCRLF.Replace(old), toCRLF.Replace(replacement)
	}
	switch n := strings.Count(text, old); {
	case n == 0:
		return errors.New("the old text is not in the file: read it again, and copy the text exactly")
	case n > 1:
		return fmt.Errorf("the old text occurs %d times: include the lines around it", n)
	}
	return root.WriteFile(file, []byte(strings.Replace(text, old, replacement, 1)), 0o644)
}
