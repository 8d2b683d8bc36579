# For `ray job submit --runtime-env jobs/runtime-env.yaml -- python ablations.py ...`, from the repository's root.
# Only the code travels, with any YAML settings file in jobs/. Packages and models come with each node's setup.
working_dir: jobs
py_modules: [binvqa]
excludes: ["?*.*", "!*.py", "!*.yaml", "!library.csv", "!/drawing/**/*.csv", "!*.svg", "!*.jinja", "!*.css", ".?*", "credentials", "id_*"]
