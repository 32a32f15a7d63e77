/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_LISTING_H
#define KFD_LISTING_H

struct kfd_listing;
struct kfd_process;
struct kfd_queue;
struct kobject;

int kfd_listings_init(struct kobject *parent);
void kfd_listings_exit(void);
void kfd_listing_init(struct kfd_listing *listing);
int kfd_process_publish(struct kfd_process *process);
int kfd_context_publish(struct kfd_process *context);
void kfd_process_unpublish(struct kfd_process *process);
int kfd_queue_publish(struct kfd_queue *queue);
void kfd_queue_unpublish(struct kfd_queue *queue);

#endif /* KFD_LISTING_H */
