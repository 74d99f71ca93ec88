package bot

import (
	"context"
	"slices"

	"roundtable/rt"
)

// loadInstructions adds the operator's instructions, and the project's instruction files, to the new branch. An unreadable
// instruction file is listed as omitted.
func (bb *branchBuilder) loadInstructions(ctx context.Context) error {
	var project Project
	if bb.project != nil {
		project = *bb.project
	}
	instructions := []string{bb.settings.Instructions, project.Instructions, bb.settings.ChannelInstructions[bb.config.Location.Channel]}
	bb.config.Instructions = slices.DeleteFunc(instructions, rt.IsBlank)
	for _, path := range project.InstructionFiles {
		var document rt.Document
		switch content, err := project.Source.ReadInstructionFile(ctx, path); {
		case rt.IsUserError(err):
			document = rt.NewOmittedDocument(path, err.Error())
		case err != nil:
			return err
		default:
			document = bb.convertDocument(ctx, Document{Name: path, Content: content, IsSource: true})
		}
		document.IsInstructionFile = true
		bb.config.AddDocument(document, bb.participants)
	}
	return ctx.Err()
}
