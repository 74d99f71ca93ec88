package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roundtable/bot/grace"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// attempt is one engine call for one turn.
type attempt struct {
	*Runner
	store.LeasedTurn
	cancel context.CancelCauseFunc
	// engineReturned is set when the engine call returns, after which there is nothing to cancel.
	engineReturned atomic.Bool
	progress       progressState
	// workspaceDirectory is an implementation's working copy. It exists until releaseDirectory is called.
	workspaceDirectory string
	releaseDirectory   func()
}

// attemptResult is an attempt's reply or failure. turnResult.Usage is set in both cases.
type attemptResult struct {
	turnResult rt.TurnResult
	failure    *rt.Failure
}

var internalFailure = rt.Failure{Cause: "The bot hit a fault of its own. Its log has the details."}

var errTimeout = errors.New("turn timed out")

func (a *attempt) runWithTimeout(ctx context.Context) (out attemptResult) {
	turnCtx, cancel := context.WithTimeoutCause(ctx, a.Timeout, errTimeout)
	defer cancel()
	defer a.engineReturned.Store(true)
	defer a.endProgress()
	defer func() {
		if p := recover(); p != nil {
			a.Log.Error("panic in a turn", "branch", a.Branch.ID, "panic", p, "stack", string(debug.Stack()))
			out.failure = &internalFailure
		}
	}()
	a.releaseDirectory = func() {}
	defer func() { a.releaseDirectory() }()
	var err error
	if out.turnResult, err = a.runEngine(turnCtx); err != nil {
		out.failure = a.classifyError(turnCtx, err)
	}
	return a.commitEdits(ctx, out)
}

// commitEdits adds the working copy's edits to out, unless the attempt was stopped or will be retried.
// ctx must not carry the turn's deadline, which may have passed.
func (a *attempt) commitEdits(ctx context.Context, out attemptResult) attemptResult {
	if a.workspaceDirectory == "" || out.failure != nil && (ctx.Err() != nil || a.Branch.WillRetry(a.Turn, *out.failure)) {
		return out
	}
	commitCtx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	commitResult, err := a.commitChanges(commitCtx, a.workspaceDirectory)
	if err != nil {
		out.failure = cmp.Or(out.failure, a.classifyError(ctx, err))
		return out
	}
	out.turnResult.CommitResult = commitResult
	return out
}

func (a *attempt) runEngine(ctx context.Context) (turnResult rt.TurnResult, err error) {
	log, err := a.DB.ReadLog(ctx, a.Branch)
	if err != nil {
		return turnResult, &Failure{Cause: "The bot could not read its database.", Retryable: true}
	}
	promptCtx := prompt.NewContext(a.Branch, a.Turn, log)
	noAccessReason := a.restrictFallbackAccess(&promptCtx.Participant)
	engine := a.Engines[a.Turn.Engine]
	if engine == nil {
		return turnResult, &Failure{Cause: fmt.Sprintf("Its engine “%s” is no longer in the config. If it was renamed, a moderator can use: reassign %[1]s NEW", a.Turn.Engine)}
	}
	req := Request{Participant: a.Turn.Participant, Purpose: a.Turn.Purpose, Round: a.Turn.Round, Item: a.Turn.Item, CheckBudget: a.newBudgetCheck(ctx)}
	if req.Item != 0 {
		req.Version = a.Branch.Items[req.Item-1].Version
	}
	if subdir := promptCtx.ReadableDir(); subdir != "" {
		dir, release, err := a.openDirectory(ctx, subdir)
		if err != nil {
			return turnResult, err
		}
		a.releaseDirectory = release
		req.Dir, req.AllowWrite = dir, a.Turn.Purpose == rt.PurposeImplement
		if req.AllowWrite {
			a.workspaceDirectory = dir
		}
	}
	if _, ok := engine.(MaterialEngine); !ok && a.Turn.FallbackEngine != "" {
		promptCtx.Participant.AcceptsImages, promptCtx.Participant.ReadsLongDocuments = false, false
	}
	a.attachEmbeddings(ctx, a.Branch.ID, &promptCtx)
	req.System, req.Prompt = prompt.SystemPrompt, promptCtx.BuildPrompt(a.MaxHistoryChars)
	a.addMaterial(&req, promptCtx)
	form := a.Branch.GetAnswerForm(a.Turn)
	req.AnswerSchema, req.SharedPrefixBytes = form.Schema(), len(promptCtx.BuildSharedPrefix())
	req.ShortenPrompt = func(maxBytes int) (string, bool) {
		return shortenPrompt(promptCtx.BuildPrompt, a.MaxHistoryChars, maxBytes)
	}

	a.reportProgress(Progress{})
	result, err := engine.Run(ctx, req, a.reportProgress)
	turnResult = rt.TurnResult{
		Usage: result.Usage, Truncated: result.Truncated, Model: a.Models[a.Turn.Engine], Scripted: result.Scripted,
		NoAccessReason: cmp.Or(noAccessReason, result.NoAccess), UsedOutline: result.UsedOutline,
	}
	// Estimate unreported usage: a call that produced output or was cancelled is still billed.
	if outputLength := max(len(result.Text), len(a.progress.getLatest().Text)); turnResult.Usage.Tokens() == 0 && (outputLength > 0 || ctx.Err() != nil) {
		turnResult.Usage = turnResult.Usage.Add(rt.EstimateUsage(len(req.System)+len(req.Prompt), outputLength))
		turnResult.Usage.Unpriced = !result.Scripted
	}
	if err != nil {
		if ctx.Err() == nil {
			turnResult.FallbackEngine = a.selectFallback(err)
		}
		return turnResult, err
	}
	if len(result.Text) > rt.MaxReplyBytes {
		return turnResult, &Failure{Cause: fmt.Sprintf("Its reply is over the limit of %d KB.", rt.MaxReplyBytes/1000)}
	}
	turnResult.Text, turnResult.SchemaErrorMessage = form.Decode(result.Text)
	turnResult.Text = a.Redact(turnResult.Text)
	if !req.AllowWrite && reply.IsPromptEcho(turnResult.Text, req.System+"\n"+req.Prompt) {
		return turnResult, &Failure{Cause: "It only repeated its prompt.", Retryable: true}
	}
	for _, path := range result.FilesRead {
		turnResult.FilesRead = append(turnResult.FilesRead, filepath.ToSlash(filepath.Join(promptCtx.ReadableDir(), path)))
	}
	turnResult.FallbackEngine = a.selectFallback(nil)
	if req.AllowWrite {
		// The reply cites files that are not in any snapshot yet. The review verifies its own citations.
		return turnResult, nil
	}
	verifyCtx, cancel := grace.WithPeriod(ctx)
	defer cancel()
	turnResult.Citations = a.verifyCitations(verifyCtx, a.Branch, promptCtx.ListDocuments(), turnResult.Text, promptCtx.ReadableDir(), req.Dir)
	return turnResult, nil
}

// shortenPrompt halves historyChars, down to 0, until the result of buildPrompt is at most maxBytes long.
func shortenPrompt(buildPrompt func(historyChars int) string, historyChars, maxBytes int) (text string, ok bool) {
	for ; ; historyChars /= 2 {
		if text = buildPrompt(historyChars); len(text) <= maxBytes || historyChars == 0 {
			return text, len(text) <= maxBytes
		}
	}
}

// newBudgetCheck returns a function that rechecks the branch and daily budgets before each additional model call.
func (a *attempt) newBudgetCheck(ctx context.Context) func(rt.Usage) error {
	return func(usage rt.Usage) error {
		b, err := a.DB.GetBranch(ctx, a.Branch.ID)
		daily, dailyErr := a.DB.GetDailyBudget(ctx, a.DailyTokenLimit, a.DailyUSDLimit)
		if err != nil || dailyErr != nil {
			// During a database outage, use the state from when the turn was acquired so that it can continue.
			b, daily = a.Branch, rt.DailyBudget{TokenLimit: a.DailyTokenLimit, USDLimit: a.DailyUSDLimit}
		}
		if sentence, isExhausted := render.DescribeError(b.CheckBudget(usage, daily)); isExhausted {
			return sentence
		}
		return nil
	}
}

func (a *attempt) classifyError(ctx context.Context, err error) *rt.Failure {
	failure, classified := errors.AsType[*Failure](err)
	userErr, isUserErr := render.DescribeError(err)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errTimeout):
		return &rt.Failure{Cause: fmt.Sprintf("It did not finish within %s (turn_timeout in the config).", a.Timeout)}
	case cause != nil:
		return &rt.Failure{Cause: "The bot was stopped during its turn.", Retryable: true, RetryAfter: time.Millisecond}
	case classified:
		return &rt.Failure{Cause: a.Redact(failure.Cause), Retryable: failure.Retryable, Overloaded: failure.isOverloaded(), RetryAfter: failure.RetryAfter}
	case isUserErr:
		return &rt.Failure{Cause: userErr.Error()}
	}
	a.Log.Error("running a turn", "branch", a.Branch.ID, "participant", a.Turn.Participant, "error", err)
	return &rt.Failure{Cause: "The bot could not run it. Its log has the details."}
}

// saveResult applies out to the branch. It retries through a database outage, because the reply has already been billed.
func (a *attempt) saveResult(ctx context.Context, out attemptResult) {
	saveCtx, cancel := grace.WithPeriod(ctx)
	defer cancel()

	key := fmt.Sprintf("turn:%s:%d:%d", a.Branch.ID, a.Turn.ID, a.Turn.Attempt)
	retryBackoff := backoff.NewExponentialBackOff()
	retryBackoff.InitialInterval, retryBackoff.MaxInterval = 100*time.Millisecond, time.Second
	_, _ = backoff.Retry(saveCtx, func() (*rt.Branch, error) {
		b, err := a.DB.UpdateBranch(saveCtx, key, a.Branch.ID, func(b *rt.Branch) error {
			b.ReportUnpricedUsage(a.Turn, out.turnResult.Usage, a.DailyUSDLimit > 0)
			if out.failure != nil {
				b.EndFailedTurn(a.Turn, out.turnResult, *out.failure)
			} else {
				b.EndTurn(a.Turn, out.turnResult)
			}
			return nil
		})
		if err == nil || errors.Is(err, store.ErrDuplicateEvent) {
			return b, nil
		}
		a.Log.Error("saving a turn", "branch", a.Branch.ID, "error", err)
		if errors.Is(err, store.ErrCorruptBranch) && out.failure == &internalFailure {
			return nil, backoff.Permanent(err)
		} else if errors.Is(err, store.ErrCorruptBranch) {
			out.failure, out.turnResult.CommitResult = &internalFailure, rt.CommitResult{}
		}
		return nil, err
	}, backoff.WithBackOff(retryBackoff), backoff.WithMaxElapsedTime(0))
}

// recordMetrics logs an attempt and updates its metrics. Neither includes reply text.
func (a *attempt) recordMetrics(out attemptResult, stopped bool, duration time.Duration) {
	engine, usage, outcome := a.Turn.Engine, out.turnResult.Usage, "answered"
	switch {
	case out.failure == nil:
	case stopped:
		outcome = "stopped"
	default:
		outcome = "failed"
		if out.failure.RetryAfter > 0 {
			a.Metrics.RateLimited.WithLabelValues(engine).Inc()
		}
	}
	a.Metrics.Attempts.WithLabelValues(engine, outcome).Inc()
	a.Metrics.Tokens.WithLabelValues(engine, "input").Add(float64(max(0, usage.Input)))
	a.Metrics.Tokens.WithLabelValues(engine, "output").Add(float64(max(0, usage.Output)))
	a.Metrics.QueueWait.WithLabelValues(engine).Observe(a.QueueWait.Seconds())
	a.Metrics.TurnDuration.WithLabelValues(engine).Observe(duration.Seconds())
	a.Log.Info("turn "+outcome, "branch", a.Branch.ID, "turn", a.Turn.ID, "attempt", a.Turn.Attempt, "engine", engine,
		"tokens", usage.Tokens(), "took", duration.Round(time.Millisecond))
}
