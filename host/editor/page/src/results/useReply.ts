import { useLayoutEffect, useState } from "preact/hooks";
import { call, messageOf, type Endpoints } from "../api.ts";

type State<Reply> = { reply?: Reply; error?: string };

/** The last reply stays while the next is awaited, and beside an error. A change of `version` asks again. */
export function useReply<Name extends keyof Endpoints>(
  name: Name,
  request: Endpoints[Name][0] | null,
  version = "",
): State<Endpoints[Name][1]> {
  const [state, setState] = useState<State<Endpoints[Name][1]>>({});
  useLayoutEffect(() => {
    if (request === null) return setState({});
    const asking = new AbortController();
    call(name, request, asking.signal).then(
      (reply) => setState({ reply }),
      (error: unknown) => asking.signal.aborted || setState(({ reply }) => ({ reply, error: messageOf(error) })),
    );
    return () => asking.abort();
  }, [JSON.stringify(request), version]);
  return state;
}
