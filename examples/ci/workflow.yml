# Save as .github/workflows/skillgrid.yml, with skillgrid.toml at the top of the repository.
name: Skillgrid

on:
  pull_request:
  push:
    branches: [main]
  # Cases graduate on runs of the default branch.
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

# Two jobs that saved the history at once would lose one's runs.
concurrency: skillgrid-${{ github.ref }}

jobs:
  skills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - id: skillgrid
        uses: YOUR-ORG/skillgrid@main # Your copy of Skillgrid. Pin it to a commit.
        with:
          changed-since: ${{ github.event.pull_request.base.sha || github.event.before }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: skillgrid
          path: ${{ steps.skillgrid.outputs.reports }}
