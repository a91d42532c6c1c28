name: pr-verdict
description: Reviews a pull request with Gemini and posts a real REQUEST_CHANGES or APPROVE.
branding:
  icon: check-circle
  color: green

# An input that .github/pr-verdict.yml can also set has no default here, since a default would beat the file.
inputs:
  gemini_api_key:
    description: A Gemini API key, or a list of keys. Not needed on Vertex or with another provider's models.
  github_token:
    description: The token that fetches the change and posts the review.
    default: ${{ github.token }}
  pr_number:
    description: "The pull request to review, as 12, #12 or a URL. By default, the one that the event is about."
  model:
    description: Models in fallback order. anthropic/NAME and openai/NAME choose another provider.
    default: gemini-helium,gemini-3.8-flash
  depth:
    description: quick (one call), standard (find, then verify) or thorough (several finders). By default standard, or the settings file's.
  thinking:
    description: minimal, low, medium, high or xhigh.
    default: medium
  threshold:
    description: The lowest score, from 1 to 100, that blocks. By default 80, or the settings file's.
  note_threshold:
    description: The lowest score for an inline note, which does not block. At or above threshold, there are no notes. By default 70, or the settings file's.
  exclude:
    description: Files not to read, as .gitignore patterns, by comma or by line.
  instructions:
    description: Extra instructions for the reviewer.
  approve:
    description: Approve a clean pull request. With false, it gets a comment. By default true, or the settings file's.
  approve_max_lines:
    description: A change of more lines gets a comment in place of an approval. By default, no limit.
  summary:
    description: Say in the first review what the change does. By default true, or the settings file's.
  may_override:
    description: Who may set findings aside (writers, not-author, or a list of logins). It can only tighten the settings file's rule.
  block:
    description: Request changes when there are findings. With false, they go in a comment. By default true, or the settings file's.
  review_drafts:
    description: Review drafts without being asked.
    default: "false"
  dry_run:
    description: Write nothing to GitHub. The job summary and the outputs still hold the review.
    default: "false"
  token_budget:
    description: The most input tokens for one review. What does not fit is named, and the verdict is incomplete.
    default: "1000000"
  timeout:
    description: Seconds for the whole run.
    default: "900"
  sarif_file:
    description: Also write the findings to this file, as SARIF.
  trace_file:
    description: Add every model call to this file, as JSON Lines. It holds the prompts, and so the code.
  second_model:
    description: Models for an adversarial second reviewer, in fallback order.
  verify_model:
    description: Models that score the candidates, in fallback order.
  spec:
    description: Design and task documents to check the change against. "issues" adds the issues that it closes.
  plans:
    description: Changed files to review as plans, as .gitignore patterns.
  anthropic_api_key:
    description: The key for anthropic/NAME models.
  openai_api_key:
    description: The key for openai/NAME models.
  openai_base_url:
    description: The address of an OpenAI-compatible server.
  vertex_project:
    description: Call Gemini on Vertex in this Google Cloud project.

outputs:
  verdict:
    description: approved, changes_requested, commented, incomplete, error or skipped.
  issues:
    description: The findings at or above the threshold, as a flat JSON array.
  review_url:
    description: The address of the review, if one was posted.

runs:
  using: docker
  image: Dockerfile
