"""The add-on's door to the pipeline: `python -m hilo_core.worker`.

Each message is one line of JSON, and arrays travel in `.npz` files without pickle. A request on standard input is
`{"protocol": 1, "task": NAME, "arguments": {...}}`, for a function in `tasks.TASKS`. Standard output answers with any
number of the first three of these, and then one of the last two:

    {"progress": [LABEL, SHARE]}
    {"print": TEXT, "stream": "stdout" or "stderr"}    what a batch tells the user
    {"convert": [NPZ, OUTPUT, ENGINE]}                 asks Blender for a file; it replies {"failure": SENTENCE or null}
    {"done": RESULT}
    {"error": SENTENCE}                                "{log}" stands for the file that takes standard error

The worker ends as soon as its input closes, even in mid-task.
"""
