# Deployments for a team's own Prefect server and worker. docs/scheduling.md is the guide.
# The worker needs lablda installed. Its runs start in a temporary folder, so paths must be absolute.
name: lablda

definitions:
  settings: &settings
    workdir: "{{ $LABLDA_WORKDIR }}"
    name: corpus

deployments:
  - name: train
    entrypoint: lablda_flows.training.run_flow
    work_pool:
      name: lablda
    concurrency_limit: 1  # so that of several missed runs, the first can skip the others
    schedules:
      - cron: "0 6 * * *"
        timezone: UTC
    parameters:
      source: "{{ $LABLDA_SOURCE }}"
      settings: *settings

  - name: tag
    entrypoint: lablda_flows.tagging.tag_flow
    work_pool:
      name: lablda
    concurrency_limit: 1
    schedules:
      - interval: 900
    parameters:
      source: "{{ $LABLDA_INBOX }}"
      settings: *settings

# The flows come from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $LABLDA_WORKDIR }}"
