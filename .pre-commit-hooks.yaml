- id: pr-verdict
  name: pr-verdict, on what is staged
  description: Stops a commit whose staged change has a blocking finding.
  entry: pr-verdict review --staged
  language: python
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true # a commit that only deletes files can break something too
  verbose: true # or notes would go unseen

- id: pr-verdict-push
  name: pr-verdict, on the branch
  description: Stops a push if the branch, against the default branch, has a blocking finding.
  # What is pushed need not be what is checked out.
  entry: sh -c 'exec pr-verdict review --head "${PRE_COMMIT_LOCAL_BRANCH:-HEAD}" "$@"' --
  language: python
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
  verbose: true
