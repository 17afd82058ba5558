// Stopping a long call from outside.
#pragma once

namespace kdefast {

struct Interrupted {};

// Sets the function that the calling thread asks, some tens of times a second, whether to stop.
void set_interrupt_poll(bool (*should_stop)());

// Throws Interrupted if the job has been told to stop. parallel_for calls it between tasks; a task
// that can run for more than a few milliseconds calls it too.
void check_in();

}  // namespace kdefast
