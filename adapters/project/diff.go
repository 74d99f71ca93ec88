package project

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

var reasonDiffTooLarge = fmt.Sprintf("over the diff's limit of %d KB", rt.MaxDocumentBytes/1000)

// fileChange is one file of a diff.
type fileChange struct {
	name string
	// versions holds the old and new file, or only one of them for an addition or deletion.
	versions []file
	// sectionCount is the number of "diff --git" sections: 2 for a type change, such as file to symlink.
	sectionCount    int
	exclusionReason string
	isDeleted       bool
}

// buildDiff compares base with head, both pinned in the mirror. The file count includes omitted files.
func (p *Project) buildDiff(ctx context.Context, name, base string, head resolvedRef) (rt.Diff, error) {
	source, err := p.selectRepository(ctx, head.commit)
	if err != nil {
		return rt.Diff{}, err
	}
	buildDiffArgs := func(format ...string) []string {
		return slices.Concat([]string{"-c", "core.quotePath=false", "-c", fmt.Sprint("core.bigFileThreshold=", maxFileBytes),
			"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--relative=" + source.pathPrefix}, format, []string{base, head.commit})
	}
	raw, err := source.runGit(ctx, buildDiffArgs("--raw", "-z")...)
	if err != nil || raw == "" {
		return rt.Diff{}, err
	}
	changes := parseChanges(splitRecords(raw))
	if err := p.markExcludedChanges(ctx, source, changes); err != nil {
		return rt.Diff{}, err
	}

	d := rt.Diff{Ref: name, Base: base, FileCount: len(changes)}
	if d.OmittedFiles, err = source.summarizeOutOfScopeChanges(ctx, base, head.commit); err != nil {
		return rt.Diff{}, err
	}
	err = source.streamGit(ctx, nil, buildDiffArgs("--patch"), func(patches *bufio.Reader) error {
		var includedPatches strings.Builder
		for _, c := range changes {
			remainingBytes := rt.MaxDocumentBytes - includedPatches.Len()
			patch, err := readPatch(patches, c.sectionCount, remainingBytes)
			if err != nil {
				return fmt.Errorf("reading the diff of %s: %w", c.name, err)
			}
			if len(patch) > remainingBytes {
				c.exclusionReason = cmp.Or(c.exclusionReason, reasonDiffTooLarge)
			}
			if c.exclusionReason != "" {
				d.OmittedFiles = append(d.OmittedFiles, rt.Omission{Name: c.name, Reason: c.exclusionReason})
				continue
			}
			includedPatches.WriteString(patch)
			if !c.isDeleted {
				d.ChangedFiles = append(d.ChangedFiles, c.name)
			}
		}
		d.Patch = includedPatches.String()
		return nil
	})
	if err != nil {
		return rt.Diff{}, err
	}
	d.Head, err = p.buildRevision(ctx, head)
	return d, err
}

// readCommitMessages returns a title and the messages of the commits from base to head that change the project directory, oldest
// first, in at most rt.MaxTextChars. The title is the subject of the oldest commit.
func (p *Project) readCommitMessages(ctx context.Context, base, head string) (string, error) {
	source, err := p.selectRepository(ctx, head)
	if err != nil {
		return "", err
	}
	args := []string{"log", "--no-show-signature", "--no-follow", "--encoding=UTF-8", "--reverse", "-z", "--format=%B", head, "^" + base, "--"}
	if source.pathPrefix != "" {
		args = append(args, source.pathPrefix)
	}
	out, err := source.runGit(ctx, args...)
	messages := splitRecords(strings.ToValidUTF8(out, "\uFFFD"))
	if err != nil || len(messages) == 0 {
		return "", err
	}
	title, _, _ := strings.Cut(messages[0], "\n")
	return reply.Truncate("Title: "+title+"\n\nCommit: "+strings.Join(messages, "\nCommit: "), rt.MaxTextChars), nil
}

// summarizeOutOfScopeChanges returns one omission that counts the changed files outside the project directory. Their names must
// not be exposed.
func (r repository) summarizeOutOfScopeChanges(ctx context.Context, base, head string) ([]rt.Omission, error) {
	if r.pathPrefix == "" {
		return nil, nil
	}
	names, err := r.runGit(ctx, "diff-tree", "-r", "--no-renames", "--no-relative", "--name-only", "-z", base, head)
	outOfScopePaths := slices.DeleteFunc(splitRecords(names), func(name string) bool { return strings.HasPrefix(name, r.pathPrefix) })
	if len(outOfScopePaths) == 0 {
		return nil, err
	}
	return []rt.Omission{{Name: rt.Pluralize(len(outOfScopePaths), "file"), Reason: "outside the project's folder"}}, err
}

// parseChanges parses --raw records: ":MODE MODE ID ID STATUS", then one path, or two for a rename.
func parseChanges(records []string) (changes []fileChange) {
	for len(records) > 0 {
		fields, pathCount := strings.Fields(records[0][1:]), 1
		c := fileChange{sectionCount: 1}
		switch fields[4][0] {
		case 'R':
			pathCount = 2
		case 'D':
			c.isDeleted = true
		case 'T':
			c.sectionCount = 2
		}
		c.name = records[pathCount]
		versions := []file{{records[1], fields[0], fields[2]}, {c.name, fields[1], fields[3]}}
		c.versions = slices.DeleteFunc(versions, func(f file) bool { return f.mode == modeAbsent })
		changes, records = append(changes, c), records[1+pathCount:]
	}
	return changes
}

// markExcludedChanges sets exclusionReason if either version of a file is binary or excluded, because a diff exposes removed
// secrets as well as added ones.
func (p *Project) markExcludedChanges(ctx context.Context, source repository, changes []fileChange) error {
	var files []file
	for _, c := range changes {
		files = append(files, c.versions...)
	}
	files = slices.DeleteFunc(files, func(f file) bool { return f.exclusionReason() != "" })
	reasonByBlob := map[string]string{}
	err := p.forEachBlob(ctx, source, files, func(f file, content []byte, exclusionReason string) error {
		if bytes.IndexByte(content, 0) >= 0 {
			exclusionReason = "binary"
		}
		reasonByBlob[f.blob] = exclusionReason
		return nil
	})
	for i, c := range changes {
		for _, f := range c.versions {
			changes[i].exclusionReason = cmp.Or(changes[i].exclusionReason, f.exclusionReason(), reasonByBlob[f.blob])
		}
	}
	return err
}

// readPatch consumes sectionCount sections. It stops buffering once the result exceeds remainingBytes.
func readPatch(patches *bufio.Reader, sectionCount, remainingBytes int) (string, error) {
	const header = "diff --git "
	var patch strings.Builder
	for {
		next, err := patches.Peek(len(header))
		isSectionStart := string(next) == header
		if sectionCount == 0 && (isSectionStart || len(next) == 0 && errors.Is(err, io.EOF)) {
			return patch.String(), nil
		}
		if isSectionStart {
			sectionCount--
		}
		line, err := patches.ReadString('\n')
		if err != nil {
			return "", err
		}
		if patch.Len() <= remainingBytes {
			patch.WriteString(strings.ToValidUTF8(line, "\uFFFD"))
		}
	}
}

// formatOmissions formats the first maxListed omissions for a user-facing error.
func formatOmissions(omissions []rt.Omission) string {
	const maxListed = 10
	var names []string
	for _, o := range omissions[:min(len(omissions), maxListed)] {
		names = append(names, fmt.Sprintf("%q (%s)", o.Name, o.Reason))
	}
	if remainingCount := len(omissions) - maxListed; remainingCount > 0 {
		names = append(names, fmt.Sprintf("and %d more", remainingCount))
	}
	return strings.Join(names, ", ")
}
