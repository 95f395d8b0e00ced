/* Several devices: how many there are, which one a thread uses, and how they compare. */

RARE FOR_PARTS int devices_allowed(void) {
    if (process_objection()) return 0;
    return (int)(device_settings.allowed > 0 ? device_settings.allowed : lw_max(LOAD(device_settings.asked), 1));
}

RARE FOR_PARTS int devices_present(lw_target target) {
    KEEP_ERRNO;
    chore *listing = &devices[target][0].listing;
    const card_list *found = &card_lists[target];
    if (process_objection() || (LOAD(listing->state) != DONE && is_called_by_loader())) return 0;
    STORE(device_settings.counted, target);
    finish_chore(listing);
    int takes_processors = device_choice || process.forcing || LOAD(device_settings.has_insisting_offers);
    return takes_processors || !found->are_processors ? logical_devices_in(found) : 0;
}

RARE static device *device_numbered(lw_target target, int number) {
    lock(&process.records_lock);
    set_up_devices(number);
    unlock(&process.records_lock);
    return &devices[target][number];
}

/* Waits for it to start. */
RARE static int is_working(device *on) {
    finish_chore(&on->opening);
    if (LOAD(on->problem)) warn_of_problem(on);
    return !device_objection(on);
}

RARE FOR_PARTS int count_devices(lw_target target) {
    KEEP_ERRNO;
    int wanted = (int)lw_min(devices_allowed(), devices_present(target)), working = 0;
    for (int n = 0; n < wanted; n++) start_chore(&device_numbered(target, n)->opening);
    while (working < wanted && is_working(&devices[target][working])) working++;
    return working;
}

RARE FOR_PARTS void use_device(int number) {
    if (!process_objection()) holder.number = device_numbered(LW_CUDA, (int)((unsigned)number % MOST_DEVICES))->number;
}

RARE static const device *counted_device(void) {
    KEEP_ERRNO;
    device *on = own_device(LOAD(device_settings.counted));
    return !process_objection() && is_working(on) ? on : NULL;
}

RARE FOR_PARTS double device_speed(void) {
    const device *on = counted_device();
    return on ? (double)lw_max(on->units, 1) * (double)lw_max(on->clock, 1) / (double)device_settings.per_card : 0;
}

RARE FOR_PARTS long device_room(void) {
    const device *on = counted_device();
    return on ? on->memory : 0;
}
