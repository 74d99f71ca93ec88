package toolloop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"roundtable/bot/turns"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// toolProfile defines a turn's tools and limits. Steps are bounded because each one resends all earlier steps.
type toolProfile struct {
	tools        []Tool
	instructions string
	maxSteps     int // model calls; the last must answer
	maxBytes     int // total of tool results and written content
}

var (
	readOnlyProfile = toolProfile{tools: readerTools, instructions: readInstructions, maxSteps: 12, maxBytes: 150_000}
	writableProfile = toolProfile{tools: writerTools, instructions: writeInstructions, maxSteps: 60, maxBytes: 600_000}
)

var errCannotWrite = &turns.Failure{Cause: "This model cannot implement, because its server does not support tools for it. Turn them on there, or use another engine."}

// reasonToolsUnsupported is the turns.Result.NoAccess of a turn that ran without tools.
const reasonToolsUnsupported = "its model server refuses tools"

// answerToolName is the tool that SchemaAsTool declares.
const answerToolName = "answer"

// Instructions to the model about file access.
const (
	// llama.cpp silently drops the tools if the model's chat template does not support them.
	readInstructions      = "Cite only lines that you have seen, as path:line. You can open the project's files only if you were given tools for it."
	writeInstructions     = "Change the project's files with the write, edit and delete tools: text in your answer changes nothing. You cannot run commands."
	noToolsInstructions   = "You cannot open the project's files in this turn. Do not claim to have read any, and cite only what the prompt shows."
	finalStepInstructions = "You cannot use any more tools. Write your full answer now."
	answerToolDescription = "Submit your final answer. Call it once, alone, after you have read what you need."
	resultDroppedMessage  = "error: there is no room for this result."
)

// turn is the state of one attempt: alternating model calls and tool calls.
type turn struct {
	engine  *Engine
	req     turns.Request
	model   Model
	profile toolProfile
	report  func(turns.Progress)

	projectRoot   *os.Root // nil if the model has no file access
	steps         []toolStep
	usedBytes     int  // counted against profile.maxBytes
	isFinalStep   bool // the next model call must answer
	omitsTools    bool // the final step does not declare the tools
	omitsSchema   bool // the server rejected a request with req.AnswerSchema
	hasOverflowed bool
	usesOutline   bool // the prompt is from req.OutlinePrompt
	omitsImages   bool // the model does not accept req.Images
	usage         rt.Usage

	budgetErr error // the last result of req.CheckBudget
}

// toolStep is a response with tool calls, and their results.
type toolStep struct {
	completion *Completion
	results    []toolResult
}

// Run implements turns.Engine.
func (e *Engine) Run(ctx context.Context, req turns.Request, report func(turns.Progress)) (turns.Result, error) {
	t := &turn{engine: e, req: req, model: e.resolveModel(ctx), profile: readOnlyProfile, report: report, omitsSchema: e.schemaUnsupported.Load()}
	if err := ctx.Err(); err != nil {
		return turns.Result{}, err
	}
	hasTools := t.supportsTools()
	if req.NeedsMaterial && !hasTools {
		return turns.Result{}, errCannotReadMaterial
	}
	if t.omitsImages = len(req.Images) > 0 && !e.AcceptsImages(ctx); t.omitsImages {
		t.req.Images = nil
	}
	if req.AllowWrite {
		if !hasTools {
			return turns.Result{}, errCannotWrite
		}
		t.profile = writableProfile
	}
	if req.AllowWrite || req.Dir != "" && hasTools {
		root, err := os.OpenRoot(req.Dir)
		if err != nil {
			return turns.Result{}, fmt.Errorf("opening the project: %w", err)
		}
		defer root.Close()
		t.projectRoot = root
	}
	if err := t.fitPrompt(); err != nil {
		return turns.Result{}, err
	}
	result, err := t.runToolLoop(ctx)
	if result.Usage = t.usage; t.usage.CachedInput == 0 {
		result.Usage.BudgetInput = 0
	}
	return result, err
}

func (t *turn) runToolLoop(ctx context.Context) (turns.Result, error) {
	for {
		request := t.buildRequest()
		c, err := t.callModel(ctx, request, t.report)
		if err == nil {
			err = t.checkTruncation(ctx, request, c)
		}
		if err == nil && t.omitsSchema && t.engine.traits.IsGeneric {
			t.engine.schemaUnsupported.Store(true) // only a successful retry proves that the schema was the cause
		}
		switch {
		case t.budgetErr != nil:
			return turns.Result{}, t.budgetErr
		case err != nil:
			if !t.adaptRequest(err) {
				return turns.Result{}, t.engine.classifyError(ctx, err)
			}
			if t.req.AllowWrite && t.projectRoot == nil {
				return turns.Result{}, errCannotWrite
			}
		case c.Refusal != "":
			return turns.Result{}, &turns.Failure{Cause: fmt.Sprintf("The model refused to answer (%s).", t.engine.config.SanitizeMessage(c.Refusal)), Retryable: true, IsContentRejected: true}
		case !c.callsProjectTools():
			if !t.needsSchemaCall(request, c) {
				return t.buildResult(c), nil
			}
			t.omitsTools = true
		case t.canUseTools():
			t.runToolCalls(ctx, request, c)
		case t.engine.traits.IsGeneric && len(request.Tools) > 0: // the server ignores Request.ForbidTools
			t.omitsTools = true
		default:
			return turns.Result{}, &turns.Failure{Cause: "The model asked for tools when it had to answer.", Retryable: true}
		}
		if err := t.checkBudget(); err != nil {
			return turns.Result{}, err
		}
	}
}

// buildResult returns the result of the turn whose last response is c, without its usage.
func (t *turn) buildResult(c *Completion) turns.Result {
	// A writable turn that reached its tool limits may have left its edits incomplete.
	result := turns.Result{Text: c.Text(), UsedOutline: t.usesOutline, FilesRead: t.listFilesRead(), Truncated: c.Truncated || t.req.AllowWrite && t.isFinalStep}
	if len(c.ToolCalls) > 0 {
		result.Text = c.ToolCalls[0].Arguments
		result.Truncated = result.Truncated || len(c.ToolCalls) > 1 || !json.Valid([]byte(result.Text))
	}
	if t.req.Dir != "" && t.projectRoot == nil {
		result.NoAccess = reasonToolsUnsupported
	}
	return result
}

// needsSchemaCall reports whether the answer c must be requested again under the schema, which request could not include.
// A long reply that already has its marker lines is not generated twice.
func (t *turn) needsSchemaCall(request Request, c *Completion) bool {
	if t.engine.traits.SchemaMode != SchemaAfterTools || !t.usesSchema() || len(request.Tools) == 0 || json.Valid([]byte(c.Text())) {
		return false
	}
	markers := reply.ParseMarkers(reply.Sanitize(c.Text()))
	return markers.Position == "" || bytes.Equal(t.req.AnswerSchema, reply.ReviewForm.Schema()) && markers.Verdict == ""
}

// adaptRequest disables the request feature that may have caused err, and reports whether the next request differs.
func (t *turn) adaptRequest(err error) bool {
	isGeneric := t.engine.traits.IsGeneric
	switch {
	case IsContextOverflow(err):
		return t.recoverFromOverflow()
	case isGeneric && len(t.steps) == 0 && t.canUseTools() && areToolsUnsupported(err):
		if isClientError(err) {
			t.engine.toolsUnsupported.Store(true)
		}
		t.projectRoot = nil
		return !t.readsMaterial()
	case !IsInvalidRequest(err):
		return false
	case isGeneric && t.isFinalStep && !t.omitsTools: // some servers accept only tool_choice "auto"
		t.omitsTools = true
	case t.usesSchema() && (len(t.steps) == 0 || t.omitsTools):
		t.omitsSchema = true
	default:
		return false
	}
	return true
}

// checkBudget must precede every model call after the first. Its error ends the turn unclassified.
func (t *turn) checkBudget() error {
	if t.req.CheckBudget != nil {
		t.budgetErr = t.req.CheckBudget(t.usage)
	}
	return t.budgetErr
}

func (t *turn) canUseTools() bool { return t.hasFiles() && !t.isFinalStep && !t.omitsTools }

func (t *turn) usesSchema() bool { return len(t.req.AnswerSchema) > 0 && !t.omitsSchema }

func (t *turn) buildRequest() Request {
	request := Request{Model: t.model, System: t.buildSystemPrompt(), Prompt: t.req.Prompt, Images: t.req.Images, SharedPrefixBytes: t.req.SharedPrefixBytes}
	mode := t.engine.traits.SchemaMode
	if t.hasFiles() && !t.omitsTools && (!t.isFinalStep || !t.usesSchema() || mode != SchemaAfterTools) {
		request.Tools, request.ForbidTools = t.profile.tools, t.isFinalStep
	}
	switch {
	case !t.usesSchema():
	case len(request.Tools) == 0, mode == SchemaWithTools:
		request.AnswerSchema = t.req.AnswerSchema
	case mode == SchemaAsTool:
		request.Tools = append(slices.Clip(request.Tools), Tool{Name: answerToolName, Description: answerToolDescription, Parameters: t.req.AnswerSchema})
	}
	for i, s := range t.steps {
		step := Step{Message: s.completion.Message, ToolCalls: s.completion.ToolCalls, text: s.completion.Text()}
		for _, result := range s.results {
			step.Results = append(step.Results, result.text)
		}
		if t.isFinalStep && i == len(t.steps)-1 { // appended, because some servers accept only an assistant message after a tool result
			step.Results[len(step.Results)-1] += "\n\n" + finalStepInstructions
		}
		request.Steps = append(request.Steps, step)
	}
	return request
}

func (t *turn) buildSystemPrompt() string {
	var instructions []string
	switch {
	case t.req.Dir == "":
	case t.projectRoot == nil:
		instructions = append(instructions, noToolsInstructions)
	default:
		instructions = append(instructions, t.profile.instructions)
	}
	if t.readsMaterial() {
		instructions = append(instructions, materialInstructions)
	}
	if t.omitsImages {
		instructions = append(instructions, noImagesInstructions)
	}
	return strings.TrimSpace(t.req.System + "\n\n" + strings.Join(instructions, " "))
}

// callModel makes one model call and adds its usage to t.usage. The usage is estimated if the server reported none
// for a call that produced output or was canceled.
func (t *turn) callModel(ctx context.Context, request Request, report func(turns.Progress)) (*Completion, error) {
	c := NewCompletion(report)
	err := t.engine.client.Complete(ctx, request, c)
	if c.Tokens.Input+c.Tokens.Output == 0 && (c.sizeBytes > 0 || ctx.Err() != nil) {
		sentBytes := 0
		for text := range request.iterateTexts {
			sentBytes += len(text)
		}
		estimate := rt.EstimateUsage(sentBytes, c.sizeBytes)
		c.Tokens = TokenCounts{Input: estimate.Input, Output: estimate.Output, isEstimated: true}
	}
	t.usage = t.usage.Add(t.engine.calculateUsage(c, t.model.Price))
	return c, err
}

// runToolCalls runs the tool calls in c, the response to request. The text of c is commentary, which is sent only back to the model.
func (t *turn) runToolCalls(ctx context.Context, request Request, c *Completion) {
	usedTokens := c.Tokens.Input + c.Tokens.Output
	if c.Tokens.isEstimated || c.Tokens.Input == 0 {
		usedTokens = request.EstimateTokens() + c.sizeBytes/bytesPerToken
	}
	isLimitReached := func() bool { return t.usedBytes >= t.profile.maxBytes || t.getResultLimit(usedTokens) < minResultBytes }
	step := toolStep{completion: c}
	for _, call := range c.ToolCalls {
		result := toolResult{text: resultDroppedMessage}
		switch {
		case call.Name == answerToolName:
			result.text = "error: call this tool alone, after the other tools have returned."
		case !isLimitReached():
			result = t.runTool(ctx, call.Name, cmp.Or(call.Arguments, "{}"), t.getResultLimit(usedTokens))
		}
		if t.usedBytes += len(result.text); result.modifiedFiles {
			t.usedBytes += len(call.Arguments)
		}
		usedTokens += len(result.text)/bytesPerToken + messageOverheadTokens
		step.results = append(step.results, result)
	}
	t.steps = append(t.steps, step)
	t.isFinalStep = isLimitReached() || len(t.steps) == t.profile.maxSteps-1
}

func (t *turn) listFilesRead() (paths []string) {
	for _, step := range t.steps {
		for _, result := range step.results {
			if result.fileRead != "" && !slices.Contains(paths, result.fileRead) {
				paths = append(paths, result.fileRead)
			}
		}
	}
	return paths
}
