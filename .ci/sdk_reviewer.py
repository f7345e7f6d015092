"""A reviewer on the official SDKs. Usage: sdk_reviewer.py {chat,responses,messages} {plain,streamed}"""

import datetime
import os
import subprocess
import sys

dialect = sys.argv[1]
stream = sys.argv[2] == "streamed"
diff = subprocess.check_output(["git", "diff", "main"], text=True)
now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
prompt = [{"role": "user", "content": f"Current time: {now}\nReview {os.getcwd()}:\n{diff}"}]

if dialect == "messages":
    import anthropic

    reply = anthropic.Anthropic().messages.create(model="m", max_tokens=99, messages=prompt, stream=stream)
    deltas = (event.delta.text for event in reply if event.type == "content_block_delta")
    print("".join(deltas) if stream else reply.content[0].text)
elif dialect == "responses":
    import openai

    reply = openai.OpenAI().responses.create(model="m", input=prompt, stream=stream)
    print((list(reply)[-1].response if stream else reply).output_text)
else:
    import openai

    reply = openai.OpenAI().chat.completions.create(model="m", messages=prompt, stream=stream)
    deltas = (chunk.choices[0].delta.content for chunk in reply)
    print("".join(deltas) if stream else reply.choices[0].message.content)
